"""Names on the Hugging Face Hub, against a server of the test's own."""

import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

from embedlab import EmbedlabError, Workbench
from embedlab.models.teacher import Teacher
from embedlab.system import hub

FAULTS = {"gated": (403, "GatedRepo"), "none": (404, "RepoNotFound"), "v9": (404, "RevisionNotFound")}
FILES = {"teacher": ["config.json"], "static": ["modules.json"], "other": []}


class Hub(BaseHTTPRequestHandler):
    """Each file that it has is an empty JSON object."""

    commit = "a" * 40

    def do_HEAD(self):
        parts = self.path.partition("?")[0].split("/")
        status, code = next((FAULTS[part] for part in parts if part in FAULTS), (200, ""))
        if not code and parts[-1] not in FILES.get(parts[2], ()):
            status, code = 404, "EntryNotFound"
        self.send_response(status)
        headers = {"X-Repo-Commit": self.commit, "ETag": '"e"', "Content-Length": "2", "X-Error-Code": code}
        for pair in headers.items():
            self.send_header(*pair)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")

    def log_message(self, *arguments):
        pass


def point_at(monkeypatch, port):
    url = f"http://127.0.0.1:{port}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
    )


@pytest.fixture(autouse=True)
def server(elsewhere, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    point_at(monkeypatch, server.server_port)
    settings = {
        "HF_HUB_OFFLINE": False,
        "HF_HUB_CACHE": str(elsewhere / "cache"),
        "HF_HUB_DISABLE_TELEMETRY": True,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setenv("EMBEDLAB_OFFLINE", "0")
    hub.revision.cache_clear()
    yield
    server.shutdown()
    hub.revision.cache_clear()


def test_a_name_is_keyed_by_its_commit_which_the_cache_knows_without_a_network(monkeypatch):
    found = []
    for commit, offline in ("a" * 40, "0"), ("b" * 40, "0"), ("c" * 40, "1"):
        monkeypatch.setattr(Hub, "commit", commit)
        monkeypatch.setenv("EMBEDLAB_OFFLINE", offline)
        hub.revision.cache_clear()
        found.append(Teacher("some/teacher").identity()["commit"][0])
    assert found == ["a", "b", "b"]


def test_the_hubs_own_offline_mode_finds_a_cached_model_without_a_config(monkeypatch):
    online = hub.revision("some/static", "teacher")
    hub.revision.cache_clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert hub.revision("some/static", "teacher") == online
    with pytest.raises(
        EmbedlabError, match=r"HF_HUB_OFFLINE forbids .* some/teacher --revision v1.x --local-dir"
    ):
        Workbench().load("some/teacher@v1.x")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("some/gated", "is a gated model: ask for access"),
        ("some/none", "is no folder or model on the Hugging Face Hub"),
        ("some/teacher@v9", "names the revision 'v9', which some/teacher does not have"),
        ("some/other", "is no model of sentence-transformers or model2vec"),
    ],
)
def test_an_error_names_its_cause(name, cause):
    with pytest.raises(EmbedlabError, match=re.escape(cause)) as raised:
        Teacher(name).identity()
    assert "network" not in str(raised.value)


def test_only_a_hub_that_cannot_be_reached_is_blamed_on_the_network(monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda seconds: None)
    with socket.socket() as port:  # bound, but refuses connections
        port.bind(("127.0.0.1", 0))
        point_at(monkeypatch, port.getsockname()[1])
        with pytest.raises(EmbedlabError, match="cannot be reached: check the network"):
            Teacher("some/teacher").identity()


@pytest.mark.slow
def test_a_model_that_does_not_load_is_not_blamed_on_the_network(monkeypatch):
    hub.revision("some/teacher", "teacher")
    with pytest.raises(EmbedlabError, match="is no sentence-transformers model with weights") as raised:
        Teacher("some/teacher").encode(["a text"])
    assert "network" not in str(raised.value)
