"""Apache Kafka in KRaft mode, on loopback, for the benchmarks and the tests."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

from confluent_kafka.admin import AdminClient, NewTopic

from fissura_stack.processes import choose_port, server

JARS = Path(__file__).parents[2] / ".kafka"
USER, PASSWORD = "owner", "s3cret $pa=ss"


class Kafka:
    """`secure_address` takes TLS with `certificate`, and then SASL."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._port, secure, controller = choose_port(), choose_port(), choose_port()
        self.address, self.secure_address = f"127.0.0.1:{self._port}", f"127.0.0.1:{secure}"
        self.certificate, keys = folder / "certificate.pem", folder / "keys.pem"
        request = ["openssl", "req", "-x509", "-newkey=rsa:2048", "-nodes", "-subj=/CN=test"]
        files = ["-addext=subjectAltName=IP:127.0.0.1", "-keyout", keys, "-out", self.certificate]
        subprocess.run([*request, *files], check=True, capture_output=True)
        keys.write_text(keys.read_text() + self.certificate.read_text())
        login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},SASL_SSL://{self.secure_address},"
            f"CONTROLLER://127.0.0.1:{controller}",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,"
            "CONTROLLER:PLAINTEXT",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keys,
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{login} user_{USER}="{PASSWORD}";',
            "log.dirs": folder / "logs",
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
        }
        self._config = folder / "server.properties"
        self._config.write_text("\n".join(f"{name}={value}" for name, value in settings.items()))
        self._java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", f"{JARS}/*"]
        storage = ["kafka.tools.StorageTool", "format", "-t", "Zmlzc3VyYS10ZXN0cy0wMQ", "-c"]
        subprocess.run([*self._java, *storage, self._config], check=True, capture_output=True)
        self._running = ExitStack()

    def __enter__(self) -> "Kafka":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        command = [*self._java, "kafka.Kafka", str(self._config)]
        self._running.enter_context(server("Kafka", command, self._port))

    def stop(self) -> None:
        self._running.close()


def make_topic(address: str, name: str, partitions: int = 8, **config: str) -> None:
    admin = AdminClient({"bootstrap.servers": address})
    admin.create_topics([NewTopic(name, partitions, config=config)])[name].result()
    while name not in admin.list_topics(timeout=10).topics:
        admin.poll(0.05)
