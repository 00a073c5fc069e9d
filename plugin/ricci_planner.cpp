// The nav2_core::GlobalPlanner. It hands the costmap and each request to the Python planner.

#include "ament_index_cpp/get_package_prefix.hpp"
#include "nav2_core/global_planner.hpp"
#include "nav2_costmap_2d/costmap_layer.hpp"
#include "planner_process.hpp"
#include "pluginlib/class_list_macros.hpp"
#include "rclcpp/serialization.hpp"

#if __has_include("nav2_core/planner_exceptions.hpp")
#include "nav2_core/planner_exceptions.hpp"
#else
#define RICCI_HUMBLE
#include "nav2_core/exceptions.hpp"
#endif
#if __has_include("nav2_ros_common/lifecycle_node.hpp")
#define RICCI_LYRICAL
#endif

namespace ricci_planner_ros
{

using geometry_msgs::msg::PoseStamped;
using nav2_costmap_2d::Costmap2DROS;
using nav_msgs::msg::Path;

constexpr auto COSTMAP_PERIOD = 500ms;
constexpr double AT_ROBOT = 0.1, LEFT_BEHIND = 0.5;  // m between a start and the robot

class RicciPlanner : public nav2_core::GlobalPlanner
{
public:
#ifdef RICCI_LYRICAL
  using Parent = nav2::LifecycleNode::WeakPtr;
  using Buffer = nav2::TransformBuffer::SharedPtr;
  Path createPlan(
    const PoseStamped & start, const PoseStamped & goal, const std::vector<PoseStamped> & viapoints,
    Cancelled cancelled) override {return plan(start, viapoints, goal, cancelled);}
#else
  using Parent = rclcpp_lifecycle::LifecycleNode::WeakPtr;
  using Buffer = std::shared_ptr<tf2_ros::Buffer>;
#ifdef RICCI_HUMBLE
  Path createPlan(const PoseStamped & start, const PoseStamped & goal) override
  {return plan(start, {}, goal, [] {return false;});}
#else
  Path createPlan(const PoseStamped & start, const PoseStamped & goal, Cancelled cancelled) override
  {return plan(start, {}, goal, cancelled);}
#endif
#endif

  void configure(
    const Parent & parent, std::string name, Buffer, std::shared_ptr<Costmap2DROS> costmap) override
  {
    const auto node = parent.lock();
    costmap_ = costmap;
    clock_ = node->get_clock();
    rcl_interfaces::msg::ParameterEvent settings;
    settings.node = name;
    const auto parameters = node->get_node_parameters_interface();
    for (const auto & [key, value] : parameters->get_parameter_overrides()) {
      if (key.rfind(name + ".", 0) == 0) {
        settings.new_parameters.push_back(rclcpp::Parameter(key, value).to_parameter_msg());
      }
    }
    settings.changed_parameters = {
      node->get_parameter("use_sim_time").to_parameter_msg(),
      rclcpp::Parameter("global_frame", costmap->getGlobalFrameID()).to_parameter_msg(),
      rclcpp::Parameter("robot_base_frame", costmap->getBaseFrameID()).to_parameter_msg()};
    rclcpp::SerializedMessage serialised;
    rclcpp::Serialization<decltype(settings)>().serialize_message(&settings, &serialised);
    const auto & bytes = serialised.get_rcl_serialized_message();
    settings_.assign(bytes.buffer, bytes.buffer + bytes.buffer_length);

    const auto remap = [&](const std::string & topic) {
        return topic + ":=" + node->get_node_topics_interface()->resolve_topic_name(topic);
      };
    process_ = std::make_unique<PlannerProcess>(
      std::vector<std::string>{
        ament_index_cpp::get_package_prefix("ricci_planner_ros") +
        "/lib/ricci_planner_ros/plugin_node", "--ros-args",
        "-r", std::string("__ns:=") + node->get_namespace(),
        "-r", remap("/tf"), "-r", remap("/tf_static")},
      [log = node->get_logger()](auto text) {RCLCPP_WARN(log, "%s", text.c_str());});
    process_->start(setup());
    // Between requests too, so that a request seldom waits for a change to be taken in.
    timer_ = node->create_wall_timer(COSTMAP_PERIOD, [this] {sendCostmap(false);});
  }

  void activate() override {setActive(true);}
  void deactivate() override {setActive(false);}
  void cleanup() override {timer_.reset(); process_.reset();}

private:
  void setActive(bool active)
  {
    std::lock_guard lock(mutex_);
    active_ = active;
    process_->tell({Kind::ACTIVE, {double(active)}});
  }

  Frame setup()
  {
    auto * layers = costmap_->getLayeredCostmap();
    const bool hides_map = layers->isRolling() || !layers->isTrackingUnknown();
    Frame frame{Kind::SETUP, {double(hides_map)}, settings_};
    for (const auto & corner : costmap_->getUnpaddedRobotFootprint()) {
      frame.numbers.insert(frame.numbers.end(), {corner.x, corner.y});
    }
    return frame;
  }

  // The timer must not `wait`: another planner may hold the costmap for seconds.
  void sendCostmap(bool wait)
  {
    std::unique_lock lock(mutex_, std::defer_lock);
    if (!(wait ? (lock.lock(), true) : lock.try_lock()) || !active_) {return;}
    auto * master = costmap_->getCostmap();
    std::unique_lock updates(*master->getMutex(), std::defer_lock);
    if (!(wait ? (updates.lock(), true) : updates.try_lock())) {return;}
    auto * layers = costmap_->getLayeredCostmap();
    if (!layers->isInitialized() || !layers->isCurrent()) {return;}

    // Inflation and keep-out filters give costs to cells that nothing has seen, so only a layer
    // with a grid of its own can make a cell known.
    const auto geometry = geometryOf(*master);
    const size_t count = size_t(master->getSizeInCellsX()) * master->getSizeInCellsY();
    std::string bytes(count, '\0');
    char * const cells = bytes.data();
    for (const auto & layer : *layers->getPlugins()) {
      const auto grid = std::dynamic_pointer_cast<nav2_costmap_2d::CostmapLayer>(layer);
      if (!grid || !layer->isEnabled() || !layers->isTrackingUnknown()) {continue;}
      std::lock_guard reading(*grid->getMutex());
      if (geometryOf(*grid) != geometry) {continue;}
      const unsigned char * costs = grid->getCharMap();
      for (size_t i = 0; i < count; ++i) {cells[i] |= costs[i] != nav2_costmap_2d::NO_INFORMATION;}
    }
    const unsigned char * costs = master->getCharMap();
    for (size_t i = 0; i < count; ++i) {
      cells[i] = (cells[i] & (costs[i] != nav2_costmap_2d::NO_INFORMATION)) |
        (costs[i] == nav2_costmap_2d::LETHAL_OBSTACLE) << 1;
    }
    updates.unlock();
    process_->tell(setup());
    process_->tell({Kind::COSTMAP, geometry, std::move(bytes)});
  }

  static std::vector<double> geometryOf(const nav2_costmap_2d::Costmap2D & grid)
  {
    return {grid.getOriginX(), grid.getOriginY(), grid.getResolution(),
      double(grid.getSizeInCellsX()), double(grid.getSizeInCellsY())};
  }

  Path plan(
    const PoseStamped & start, std::vector<PoseStamped> stops, const PoseStamped & goal,
    const Cancelled & cancelled)
  {
    stops.insert(stops.begin(), start);
    stops.push_back(goal);
    PoseStamped robot;
    const auto away = [&] {
        const auto & from = stops[0].pose.position, & to = robot.pose.position;
        return costmap_->getRobotPose(robot) ? std::hypot(to.x - from.x, to.y - from.y) : NAN;
      };
    const bool at_robot = away() < AT_ROBOT;
    std::optional<Frame> answer;
    // The robot drives on during a restart, and a controller drops a path that starts far behind.
    for (int attempt = 0; attempt == 0 || (attempt < 3 && at_robot && away() > LEFT_BEHIND); ) {
      if (attempt++) {stops[0] = robot;}
      std::vector<double> numbers{double(at_robot)};
      for (const auto & stop : stops) {
        const auto & [at, turn] = std::tie(stop.pose.position, stop.pose.orientation);
        numbers.insert(numbers.end(), {at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w});
      }
      sendCostmap(true);
      answer = process_->ask(std::move(numbers), cancelled);
      if (!answer) {fail(cancelled() ? 0 : 207, "the planner's process did not answer in time");}
    }
    const auto & values = answer->numbers;
    if (values.at(0)) {fail(values[0], answer->bytes);}
    Path path;
    path.header.frame_id = costmap_->getGlobalFrameID();
    path.header.stamp = clock_->now();
    for (size_t i = 1; i + 2 < values.size(); i += 3) {
      auto & stamped = path.poses.emplace_back();
      stamped.header = path.header;
      stamped.pose.position.x = values[i];
      stamped.pose.position.y = values[i + 1];
      stamped.pose.orientation.z = std::sin(values[i + 2] / 2);
      stamped.pose.orientation.w = std::cos(values[i + 2] / 2);
    }
    return path;
  }

  // `code` is ComputePathToPose's, or 0 for a cancel.
  [[noreturn]] static void fail([[maybe_unused]] int code, const std::string & reason)
  {
#ifndef RICCI_HUMBLE
    switch (code) {
      case 0: throw nav2_core::PlannerCancelled("the request was cancelled");
      case 202: throw nav2_core::PlannerTFError(reason);
      case 203: throw nav2_core::StartOutsideMapBounds(reason);
      case 204: throw nav2_core::GoalOutsideMapBounds(reason);
      case 205: throw nav2_core::StartOccupied(reason);
      case 206: throw nav2_core::GoalOccupied(reason);
      case 207: throw nav2_core::PlannerTimedOut(reason);
      case 208: throw nav2_core::NoValidPathCouldBeFound(reason);
    }
#endif
    throw nav2_core::PlannerException(reason);
  }

  std::shared_ptr<Costmap2DROS> costmap_;
  rclcpp::Clock::SharedPtr clock_;
  std::string settings_;
  std::mutex mutex_;
  bool active_ = false;
  std::unique_ptr<PlannerProcess> process_;
  rclcpp::TimerBase::SharedPtr timer_;
};

}  // namespace ricci_planner_ros

PLUGINLIB_EXPORT_CLASS(ricci_planner_ros::RicciPlanner, nav2_core::GlobalPlanner)
