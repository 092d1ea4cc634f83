"""Apache Kafka in KRaft mode, on loopback."""

import subprocess
from contextlib import closing, contextmanager

from kafka import KafkaAdminClient

from fissura_stack.processes import choose_port, server
from support.commands import eventually


@contextmanager
def running(jars, folder):
    port, controller = choose_port(), choose_port()
    settings = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@127.0.0.1:{controller}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}",
        "log.dirs": folder / "logs",
        "offsets.topic.replication.factor": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        "transaction.state.log.num.partitions": 1,
    }
    config = folder / "server.properties"
    config.write_text("\n".join(f"{name}={value}" for name, value in settings.items()))
    java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", f"{jars}/*"]
    storage = ["kafka.tools.StorageTool", "format", "-t", "Zmlzc3VyYS10ZXN0cy0wMQ", "-c", config]
    subprocess.run([*java, *storage], check=True, capture_output=True)
    with server("Kafka", [*java, "kafka.Kafka", str(config)], port):
        yield f"127.0.0.1:{port}"


def admin(address):
    return closing(KafkaAdminClient(bootstrap_servers=address))


def delete_topics(address):
    with admin(address) as client:

        def ours():
            return [topic for topic in client.list_topics() if topic.startswith("fissura.")]

        if topics := ours():
            client.delete_topics(topics)
        eventually(lambda: not ours())
