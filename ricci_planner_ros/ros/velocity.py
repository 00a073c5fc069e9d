"""`cmd_vel`, which is a Twist on some bases and a TwistStamped on others."""

from dataclasses import dataclass

from geometry_msgs.msg import Twist, TwistStamped

from ..control.kinematics import Command
from ..core.schema import Checked, setting


@dataclass(frozen=True)
class VelocitySettings(Checked):
    enable_stamped_cmd_vel: bool = setting(False, "Use TwistStamped on cmd_vel, not Twist.")

    @property
    def kind(self) -> type:
        return TwistStamped if self.enable_stamped_cmd_vel else Twist


def to_twist(command: Command) -> Twist:
    twist = Twist()
    twist.linear.x, twist.angular.z = float(command.speed), float(command.turn_rate)
    return twist


def read_command(message: Twist | TwistStamped) -> Command:
    twist = message.twist if isinstance(message, TwistStamped) else message
    return Command(twist.linear.x, twist.angular.z)
