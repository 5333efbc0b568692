"""ros2_node.py DOMAIN [--reliable] TOPIC...: subscribes with Cyclone DDS, as ROS 2 does, and prints what comes.

It keeps to loopback, without multicast.
"""

import json
import sys
import time
from dataclasses import asdict

from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import make_idl_struct
from cyclonedds.idl.types import array, float64, int32, sequence, uint32
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

LOOPBACK_ONLY = """<CycloneDDS><Domain>
<General><Interfaces><NetworkInterface name="lo"/></Interfaces><AllowMulticast>false</AllowMulticast></General>
<Discovery><ParticipantIndex>auto</ParticipantIndex><Peers><Peer address="127.0.0.1"/></Peers></Discovery>
</Domain></CycloneDDS>"""


def message(name, /, **fields):
    package, kind = name.split("/")
    return make_idl_struct(kind, f"{package}::msg::dds_::{kind}_", fields)


Time = message("builtin_interfaces/Time", sec=int32, nanosec=uint32)
Header = message("std_msgs/Header", stamp=Time, frame_id=str)
Point = message("geometry_msgs/Point", x=float64, y=float64, z=float64)
Quaternion = message("geometry_msgs/Quaternion", x=float64, y=float64, z=float64, w=float64)
Pose = message("geometry_msgs/Pose", position=Point, orientation=Quaternion)
Uncertain = message("geometry_msgs/PoseWithCovariance", pose=Pose, covariance=array[float64, 36])
Hypothesis = message("vision_msgs/ObjectHypothesis", class_id=str, score=float64)
Result = message("vision_msgs/ObjectHypothesisWithPose", hypothesis=Hypothesis, pose=Uncertain)
Pose2D = message("vision_msgs/Pose2D", position=message("vision_msgs/Point2D", x=float64, y=float64), theta=float64)
Box = message("vision_msgs/BoundingBox2D", center=Pose2D, size_x=float64, size_y=float64)
Detection = message("vision_msgs/Detection2D", header=Header, results=sequence[Result], bbox=Box, id=str)
Vector3 = message("geometry_msgs/Vector3", x=float64, y=float64, z=float64)
Box3D = message("vision_msgs/BoundingBox3D", center=Pose, size=Vector3)
Detection3D = message("vision_msgs/Detection3D", header=Header, results=sequence[Result], bbox=Box3D, id=str)
TYPES = {
    "detections_3d": message("vision_msgs/Detection3DArray", header=Header, detections=sequence[Detection3D]),
    "detections": message("vision_msgs/Detection2DArray", header=Header, detections=sequence[Detection]),
    "pose": message("geometry_msgs/PoseStamped", header=Header, pose=Pose),
    "state": message("std_msgs/String", data=str),
}

domain = Domain(int(sys.argv[1]), LOOPBACK_ONLY)
participant = DomainParticipant(int(sys.argv[1]))
readers = {}
for name in (word for word in sys.argv if word.startswith("/") and word != sys.argv[0]):
    leaf = name.rsplit("/")[-1]
    policies = [Policy.Reliability.Reliable(0)] if leaf == "state" or "--reliable" in sys.argv else []
    policies += [Policy.Durability.TransientLocal] if leaf == "state" else []
    readers[name] = DataReader(participant, Topic(participant, "rt" + name, TYPES[leaf]), Qos(*policies))
while True:
    time.sleep(0.1)
    for name, reader in readers.items():
        for sample in reader.take():
            if sample.sample_info.valid_data:
                print(json.dumps({"topic": name, "value": asdict(sample)}), flush=True)
