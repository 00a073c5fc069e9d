<?xml version="1.0" encoding="UTF-8"?>
<!-- A service drops its reply if it has not discovered the client by max_blocking_time. The usual
     0.1 s is too short on a busy machine, and the client then waits for ever. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <data_writer profile_name="service">
    <qos>
      <reliability>
        <kind>RELIABLE</kind>
        <max_blocking_time><sec>10</sec><nanosec>0</nanosec></max_blocking_time>
      </reliability>
    </qos>
  </data_writer>
</profiles>
