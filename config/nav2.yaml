# Laid over your Nav2 parameters by nav2.launch.py.
/**/bt_navigator:
  ros__parameters:
    # ms that a tree waits for a goal's acknowledgement or a service's reply. Nav2's 20 ms leaves
    # a Python server on a small computer no slack, and a longer wait costs nothing when unused.
    default_server_timeout: 1000
