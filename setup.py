from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "ricci_planner_ros"
MANIFEST = ElementTree.parse("package.xml")
EXTRAS = {
    "plot": ["matplotlib"],
    "maps": ["pillow", "pyyaml"],
    "bags": ["rosbags"],
    "gps": ["pyproj", "gpxpy"],
    "progress": ["tqdm"],
    "bench": ["pyastar2d", "scikit-fmm"],
}

setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    maintainer=MANIFEST.findtext("maintainer"),
    maintainer_email=MANIFEST.find("maintainer").get("email"),
    license=MANIFEST.findtext("license"),
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed"], f"{NAME}.demo": ["*.xml"], f"{NAME}.sim": ["models/*.sdf"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *(
            (f"share/{NAME}/{folder}", sorted(map(str, Path(folder).glob("*.*"))))
            for folder in ("launch", "config", "behavior_trees", "worlds")
        ),
    ],
    python_requires=">=3.10",
    install_requires=["numpy>=1.21", "scipy>=1.8"],
    extras_require={
        **EXTRAS,
        "all": [package for extra in EXTRAS.values() for package in extra],
        "train": ["jax>=0.4.26", "optax", "gymnasium>=1", "tqdm"],
        "ompl": ["ompl>=2"],  # for one benchmark; it has no wheel for many platforms
        "test": ["pytest"],
    },
)
