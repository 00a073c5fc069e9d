name: ROS 2

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  colcon:
    runs-on: ${{ matrix.runner }}
    container: ros:${{ matrix.distro }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted, lyrical]
        runner: [ubuntu-latest]
        include:
          - distro: jazzy
            runner: ubuntu-24.04-arm
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/ricci_planner_ros
      - name: Install dependencies
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src -y
      - name: Build
        run: |
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build
      - name: Test
        run: |
          source install/setup.bash
          python3 -c "import launch_ros, nav2_msgs, tf2_ros"  # Else their tests would skip.
          test -f install/ricci_planner_ros/lib/libricci_planner_plugin.so  # Likewise.
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
