from tests.vivado_agent.build.conftest import bench, client

__all__ = ["bench", "client"]
