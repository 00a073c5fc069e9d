<!--
  Ask the Ricci planner first, and Nav2's planner_server when it refuses. For Jazzy.
  Start beside_nav2.launch.py before Nav2, or this tree will not load.
-->
<root BTCPP_format="4" main_tree_to_execute="RicciFirst">
  <BehaviorTree ID="RicciFirst">
    <RecoveryNode name="NavigateOrRecover" number_of_retries="4">
      <PipelineSequence name="PlanAndFollow">
        <RateController hz="1.0">
          <Fallback name="EitherPlanner">
            <ComputePathToPose name="Ricci" server_name="ricci_planner/compute_path_to_pose"
                               server_timeout="1000" goal="{goal}" path="{path}"
                               error_code_id="{compute_path_error_code}"/>
            <ComputePathToPose name="Stock" planner_id="GridBased" goal="{goal}" path="{path}"
                               error_code_id="{compute_path_error_code}"/>
          </Fallback>
        </RateController>
        <FollowPath controller_id="FollowPath" path="{path}"
                    error_code_id="{follow_path_error_code}"/>
      </PipelineSequence>
      <ReactiveFallback name="RecoverUnlessNewGoal">
        <GoalUpdated/>
        <RoundRobin name="Recoveries">
          <Sequence name="ClearAll">
            <ClearEntireCostmap service_name="ricci_planner/global_costmap/clear_entirely_global_costmap"
                                server_timeout="1000"/>
            <ClearEntireCostmap service_name="global_costmap/clear_entirely_global_costmap"/>
            <ClearEntireCostmap service_name="local_costmap/clear_entirely_local_costmap"/>
          </Sequence>
          <Wait wait_duration="3"/>
          <Spin spin_dist="1.57" error_code_id="{spin_error_code}"/>
          <BackUp backup_dist="0.2" backup_speed="0.1" error_code_id="{backup_error_code}"/>
        </RoundRobin>
      </ReactiveFallback>
    </RecoveryNode>
  </BehaviorTree>
</root>
