"""Against a server on the loopback address, which EMBEDLAB_MIRROR puts in the place of every host."""

import gzip
import hashlib
import io
import lzma
import re
import shutil
import ssl
import subprocess
import sys
import tarfile
import threading
import time
from dataclasses import replace
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from embedlab import EmbedlabError, Workbench
from embedlab.cli import study
from embedlab.corpus.tokens import Corpus
from embedlab.datasets import catalogue, licensed, pretrained, public, transfer
from embedlab.datasets.archives import Archive
from embedlab.datasets.downloads import Download, Parts
from embedlab.datasets.pipeline import load
from embedlab.experiment.corpora import CorpusRecipe
from embedlab.experiment.workspace import Workspace
from embedlab.store.entries import Store
from tests.conftest import CASES

BODY = bytes(range(256)) * 1000


def sha256(data):
    return hashlib.sha256(data).hexdigest()


FILE = Download("set/a.bin", "https://example.invalid/a.bin", sha256(BODY))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Range"]))
        body, fault = server.files.get(f"https:/{self.path}"), server.faults.pop(0) if server.faults else None
        if isinstance(fault, tuple):
            self.send_response(fault[0])
            self.send_header("Retry-After", fault[1])
            return self.end_headers()
        if body is None or isinstance(fault, int):
            return self.send_error(fault or 404)
        start = 0 if fault in ("whole", "stuck") else int(re.sub(r"\D", "", self.headers["Range"] or "0"))
        body = b"?" * len(body[start:]) if fault == "corrupt" else body[start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) * 2 // 3] if fault in ("cut", "stuck") else body)

    def do_CONNECT(self):
        """As a proxy, which lets nothing through."""
        self.server.requests.append((self.path, None))
        self.send_error(407)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = {FILE.url: BODY}, [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("EMBEDLAB_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("EMBEDLAB_OFFLINE")
        server.waits = []
        monkeypatch.setattr(transfer, "time", SimpleNamespace(sleep=server.waits.append))
        yield server
        server.shutdown()


def visible(folder):
    return [
        path.name
        for path in folder.rglob("*")
        if path.is_file() and "/." not in str(path)[len(str(folder)) :]
    ]


@pytest.mark.parametrize(
    "faults", [[], ["cut"], ["cut", "whole"], ["corrupt"], [503, 429], ["cut", 416], ["cut", "corrupt"]]
)
def test_a_download_outlasts_passing_faults_and_happens_once(server, tmp_path, faults, capsys):
    server.faults = faults
    assert FILE.get(tmp_path, "CC BY").read_bytes() == BODY and not server.faults
    assert "(CC BY)" in capsys.readouterr().err and not list(tmp_path.rglob("*.parts"))
    server.requests.clear()
    assert FILE.get(tmp_path, "") == tmp_path / "set/a.bin" and not server.requests


@pytest.mark.parametrize(
    ("faults", "cause", "requests"),
    [
        (["stuck"] * 9, "broke off", 4),
        ([(429, "3600")], "answered 429 Too Many Requests and asks for a wait of 60 minutes", 1),
        ([(503, "2")] * 9, "answered 503", 4),
        ([407], "the proxy for .* wants a login", 1),
        (["corrupt"] * 9, f"had the sha256 {sha256(b'?' * len(BODY))}, not {FILE.checksum}", 2),
        ([500] * 9, "answered 500", 4),
        ([404], "answered 404", 1),
    ],
)
def test_a_lasting_fault_leaves_no_file_and_names_the_url_and_the_place(
    server, tmp_path, faults, cause, requests
):
    server.faults = faults
    with pytest.raises(EmbedlabError, match=cause) as caught:
        FILE.get(tmp_path, "")
    assert FILE.url in str(caught.value) and str(tmp_path / FILE.path) in str(caught.value)
    assert not visible(tmp_path) and len(server.requests) == requests


def test_the_count_of_tries_starts_again_after_progress(server, tmp_path):
    server.faults = [500, 500, "cut"] * 3
    assert FILE.get(tmp_path, "").read_bytes() == BODY
    assert server.waits == [1, 3, 1, 3, 9, 1, 3, 9, 1]


@pytest.mark.parametrize(
    ("status", "header", "wait"),
    [(429, "120", 120), (403, "300", 300), (503, 100, 100), (503, -100, 1), (429, "soon", 1)],
)
def test_retry_after_is_honoured_in_seconds_or_as_a_date(server, tmp_path, capsys, status, header, wait):
    is_date = isinstance(header, int)
    server.faults = [(status, formatdate(time.time() + header, usegmt=True) if is_date else header)]
    assert FILE.get(tmp_path, "").read_bytes() == BODY
    assert server.waits == [pytest.approx(wait, rel=0.3 * is_date)]
    assert (f"asks for a wait of {server.waits[0]} s" in capsys.readouterr().err) == (wait > 1)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_an_untrusted_certificate_is_named_at_once_and_the_advice_works(server, tmp_path, monkeypatch):
    making = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out certificate -subj /CN=test -addext"
    subprocess.run([*making.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    context, accept = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), server.get_request
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    server.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), ("", 0))
    monkeypatch.setenv("EMBEDLAB_MIRROR", f"https://127.0.0.1:{server.server_port}")
    with pytest.raises(EmbedlabError, match=r"certificate of 127.* \(self.signed.*REQUESTS_CA_BUNDLE"):
        FILE.get(tmp_path, "")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "certificate"))
    assert FILE.get(tmp_path, "").read_bytes() == BODY and not server.waits


def test_a_proxys_fault_is_named_without_its_password(server, tmp_path, monkeypatch):
    address = f"127.0.0.1:{server.server_port}"
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("EMBEDLAB_MIRROR", f"https://{address}")

    def fails(proxy, cause):
        monkeypatch.setenv("https_proxy", proxy)
        with pytest.raises(EmbedlabError, match=f"{cause}.*HTTPS_PROXY") as caught:
            FILE.get(tmp_path, "")
        assert "secret" not in str(caught.value)

    fails(f"http://me:secret@{address}", f"the proxy for {address} answered 407")
    fails(f"odd://me:secret@{address}", "not one that can be used")
    assert len(server.requests) == 1 and not server.waits
    server.shutdown()
    server.socket.shutdown(2)
    fails(f"http://me:secret@{address}", f"the proxy for {address} cannot be reached")


def test_a_later_run_carries_on_where_the_reply_was_cut(server, tmp_path):
    server.faults = ["cut", 404]
    with pytest.raises(EmbedlabError):
        FILE.get(tmp_path, "")
    assert FILE.get(tmp_path, "").read_bytes() == BODY
    assert int(re.sub(r"\D", "", server.requests[-1][1])) > len(BODY) / 2


def test_without_a_network_the_message_names_the_url_and_the_place(server, tmp_path, monkeypatch):
    server.shutdown()
    server.socket.shutdown(2)  # the port stays ours, and refuses connections
    for cause in "cannot be reached", "EMBEDLAB_OFFLINE is set":
        with pytest.raises(
            EmbedlabError, match=rf"benchmarks/EN-MEN-TR-3k.txt is missing.*{cause}: fetch {public.MEN.url}"
        ):
            catalogue.find("men", "men").load(tmp_path)
        monkeypatch.setenv("EMBEDLAB_OFFLINE", "1")


def test_parts_are_joined_in_order_and_fetched_once(server, tmp_path):
    joined = Download(
        "ab.gz", "https://example.invalid/{}", sha256(b"onetwo"), Parts(lambda _: "21", "2 and 1")
    )
    server.files = {joined.url.format(2): b"one"}
    with pytest.raises(EmbedlabError, match=r"with \{\} as 2 and 1, join them in that order"):
        joined.get(tmp_path, "")
    server.files = {joined.url.format(1): b"two"}
    assert gzip.decompress(joined.get(tmp_path, "").read_bytes()) == b"onetwo"


def archive_of(files):
    """As git makes one: sorted, and below one folder. A text stands for a link."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=0, pax_headers={"comment": "c"}) as archive:
        for name, content in sorted(files.items()):
            member = tarfile.TarInfo(f"top/{name}")
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


ARCHIVE = Archive("owner/name", "c0ffee", ("docs",), ("set/21", "set/3"), 1)
DOCS = {"docs/1": b"one", "docs/2": b"two", "docs/3": BODY}


def get_from_archive(server, folder):
    """Returns how many requests it took."""
    server.files |= {f"{ARCHIVE.raw}/{name}": content for name, content in DOCS.items()}
    for names, content in ("21", b"twoone"), ("3", BODY):
        parts = Parts(lambda _, names=names: names, "")
        file = Download(f"set/{names}", f"{ARCHIVE.raw}/docs/{{}}", sha256(content), parts, archive=ARCHIVE)
        assert file.get(folder, "").read_bytes() == content
    left = [path for path in folder.rglob("*") if path.suffix != ".lock"]
    assert sorted(path.name for path in left) == ["21", "3", "set"]
    return len(server.requests)


@pytest.mark.parametrize(
    ("archive", "faults", "requests"),
    [
        (DOCS, [], 1),
        (DOCS, [503, (429, "5")], 3),
        (DOCS | {"a": BODY, "z": BODY * 9}, ["cut"], 1),  # what follows the wanted files is not read
        (DOCS, ["cut"], 2),  # the files that came whole are kept
        (None, [], 4),  # a mirror that has only single files
        (DOCS, ["corrupt"], 4),
        (DOCS | {"docs/1": b"wrong"}, [], 3),
        (DOCS | {"docs/1": "2"}, [], 2),
        (DOCS | {"docs/../../out": b"x", "docs/4": b"unused"}, [], 1),
    ],
)
def test_one_archive_serves_its_files_and_single_ones_make_up_for_it(
    server, tmp_path, archive, faults, requests
):
    server.files, server.faults = {ARCHIVE.url: archive and archive_of(archive)}, faults
    assert get_from_archive(server, tmp_path) == requests


def test_a_server_that_asks_for_a_long_wait_is_not_asked_for_single_files(server, tmp_path):
    server.faults = [(429, "301")]
    with pytest.raises(EmbedlabError, match="a wait of 5 minutes or more"):
        get_from_archive(server, tmp_path)
    assert len(server.requests) == 1


def test_two_jobs_at_once_share_one_download(server, tmp_path):
    jobs = [threading.Thread(target=FILE.get, args=(tmp_path, "")) for _ in range(2)]
    for step in threading.Thread.start, threading.Thread.join:
        list(map(step, jobs))
    assert len(server.requests) == 1 and (tmp_path / FILE.path).read_bytes() == BODY


def test_restricted_sets_are_never_asked_for(server, tmp_path):
    restricted = [dataset for dataset in catalogue.DATASETS if isinstance(dataset.origin, licensed.Copy)]
    assert {dataset.name for dataset in restricted} == {"wsj", "conll2003", "ontonotes"}
    for dataset in restricted:
        with pytest.raises(EmbedlabError, match="never downloaded"):
            dataset.load(tmp_path)
    assert not server.requests


@pytest.mark.slow
def test_each_declaration_is_that_of_the_real_data(server, tmp_path, data_dir):
    """The server has the real files, under the URLs that their README gives."""
    table = (data_dir / "README.md").read_text()
    for name, url in re.findall(r"^\| `(\S+)` \|.*\| <(\S+)> [|(]", table, re.MULTILINE):
        server.files[url] = (data_dir / name).read_bytes()
    for folder, url in re.findall(r"^\| `(texts/\w+)/\S*` \|.*\| `(\S+)<name>`", table, re.MULTILINE):
        server.files |= {url + path.name: path.read_bytes() for path in (data_dir / folder).iterdir()}
    owner, name, commit = re.search(r"(\w[\w-]*)/(\w+)/(\w+)/coref/ontogum/conllu/<doc>", table).groups()
    with tarfile.open(data_dir / "ontogum/ontogum-documents.tar.xz") as archive:
        gum = {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}
    gum["splits.md"] = server.files.pop(public.GUM_SPLITS.url)
    server.files[f"https://github.com/{owner}/{name}/archive/{commit}.tar.gz"] = archive_of(gum)
    for dataset in catalogue.DATASETS:
        for file in () if isinstance(dataset.origin, licensed.Copy) else dataset.origin:
            unpack = gzip.decompress if file.parts else bytes
            assert unpack(file.get(tmp_path, "").read_bytes()) == unpack((data_dir / file.path).read_bytes())
    assert len(visible(tmp_path)) == 33 and len(server.requests) == 30
    assert not list(tmp_path.rglob(".archive-*/"))
    assert public.WIKIPEDIA.url.format("00") in table
    assert (
        sha256(lzma.decompress((data_dir / public.WIKIPEDIA.path).read_bytes())) == public.WIKIPEDIA.checksum
    )


def test_the_open_corpus_is_downloaded_and_parsed_once(server, tmp_path, pipeline, monkeypatch):
    pages = [
        f'<doc id="{n}" url="u" title="T">\nSailors steer by stars.\n</doc>\n'.encode() for n in range(100)
    ]
    files = {f"text/AA/wiki_{n:02}": page for n, page in enumerate(pages)}
    server.files = {public.WIKIPEDIA.archive.url: archive_of(files)}
    monkeypatch.setattr(public, "WIKIPEDIA", replace(public.WIKIPEDIA, checksum=sha256(b"".join(pages))))
    workspace, recipe = (
        Workspace(Store(tmp_path / "store"), tmp_path / "data", pipeline="xx_none"),
        CorpusRecipe("enwiki-aa"),
    )
    with pytest.raises(EmbedlabError, match=r"AA\.conllu\.xz is missing, and has to be parsed.*xx_none"):
        recipe.entry(workspace)
    assert not server.requests
    entry = recipe.entry(replace(workspace, pipeline=pipeline))
    corpus = Corpus.open(entry.folder)
    assert (corpus.size, sorted(corpus.words)) == (500, [".", "by", "sailors", "stars", "steer"])
    assert "prep_by" in corpus.arcs.names
    (tmp_path / "data" / public.WIKIPEDIA.path).unlink()
    assert recipe.entry(workspace).key == entry.key and len(server.requests) == 1


def test_a_missing_spacy_and_a_missing_pipeline_are_named_together(tmp_path, monkeypatch):
    def require(pipeline, corpus="enwiki-aa"):
        CorpusRecipe(corpus).check(Workspace(Store(tmp_path), tmp_path, pipeline=pipeline))

    load.cache_clear()
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(EmbedlabError, match=r"both are missing.*extra `parse`.*spacy download xx_none`"):
        require("xx_none")
    (tmp_path / "config.cfg").touch()
    with pytest.raises(EmbedlabError, match=r"needs spaCy: install embedlab with its extra `parse`\.$"):
        require(str(tmp_path))
    require("xx_none", "sample")
    (tmp_path / "corpora").mkdir()
    (tmp_path / "corpora/enwiki-2015-AA.conllu.xz").touch()
    require("xx_none")


@pytest.mark.slow
def test_a_study_looks_for_its_pipeline_before_any_download(server, tmp_path):
    with pytest.raises(EmbedlabError, match="pipeline=xx_none is neither"):
        study.run(["data=open", "task=men", "pipeline=xx_none", f"data_dir={tmp_path}", f"store={tmp_path}"])
    assert not server.requests


def test_a_pretrained_set_comes_by_name_or_from_gensims_folder(server, tmp_path, monkeypatch):
    name, packed = "glove-twitter-25", (CASES / "vectors/header.vec.gz").read_bytes()
    server.files[f"https://github.com/RaRe-Technologies/gensim-data/releases/download/{name}/{name}.gz"] = (
        packed
    )
    bench = Workbench(store=tmp_path / "store", data_dir=tmp_path / "data")
    with pytest.raises(EmbedlabError, match="had the md5"):
        bench.load(name)
    monkeypatch.setitem(pretrained.PRETRAINED, name, (hashlib.md5(packed).hexdigest(), ""))
    assert bench.load(name).words[0] == "river" and visible(tmp_path / "data") == [f"{name}.gz"]

    monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path))
    (tmp_path / name).mkdir()
    (tmp_path / name / f"{name}.gz").write_bytes(gzip.compress(b"theirs 1 2\n"))
    assert bench.load(name).words == ["theirs"]
