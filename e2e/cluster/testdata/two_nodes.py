"""Runs the Serve application on a two-node Ray cluster until killed.

Usage: two_nodes.py PROGRAM CONFIG PORT
"""

import os
import signal
import socket
import sys
from pathlib import Path


def check_isolation() -> None:
    """Refuse to start unless Ray is told not to call out, and cannot."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this in a loopback-only network namespace"
    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    assert os.environ["RAY_USAGE_STATS_REPORT_URL"].startswith("http://127.0.0.1:")
    assert os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
    assert (Path.home() / "ray_bootstrap_config.yaml").is_file()


def main(program: str, config: str, port: str) -> None:
    """Start both nodes, with room for one replica on each. The second has to be scaled up."""
    check_isolation()

    import ray
    import splitql_serve
    import yaml  # type: ignore[import-untyped]
    from ray import serve
    from ray.cluster_utils import Cluster
    from ray.serve.schema import ServeDeploySchema

    cluster = Cluster()
    cluster.add_node(node_ip_address="127.0.0.1", num_cpus=1, include_dashboard=False)
    cluster.add_node(node_ip_address="127.0.0.1", num_cpus=1)
    ray.init(address=cluster.address, _node_ip_address="127.0.0.1")
    serve.start(proxy_location="HeadOnly", http_options={"host": "127.0.0.1", "port": int(port)})
    shipped = ServeDeploySchema.parse_obj(yaml.safe_load((Path.home() / "serve.yaml").read_text())).applications[0].args
    serve.run(splitql_serve.build({**shipped, "program": program, "config": config, "min_replicas": 1, "max_replicas": 2}))
    print("serving", flush=True)
    signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
