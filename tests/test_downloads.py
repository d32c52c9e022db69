"""Against a server on the loopback address, which EMBEDLAB_MIRROR puts in the place of every host."""

import gzip
import hashlib
import lzma
import re
import tarfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import CASES

from embedlab import EmbedlabError, Workbench
from embedlab.corpus.tokens import Corpus
from embedlab.datasets import catalogue, downloads, licensed, pretrained, public
from embedlab.datasets.downloads import Download, Parts
from embedlab.experiment.lab import Lab
from embedlab.experiment.recipes import CorpusRecipe
from embedlab.experiment.store import Store

BODY = bytes(range(256)) * 1000


def sha256(data):
    return hashlib.sha256(data).hexdigest()


FILE = Download("set/a.bin", "https://example.invalid/a.bin", sha256(BODY))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Range"]))
        body, fault = server.files.get(f"https:/{self.path}"), server.faults.pop(0) if server.faults else None
        if body is None or isinstance(fault, int):
            return self.send_error(fault or 404)
        start = 0 if fault == "whole" else int(re.sub(r"\D", "", self.headers["Range"] or "0"))
        body = b"?" * len(body[start:]) if fault == "corrupt" else body[start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) * 2 // 3] if fault == "cut" else body)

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
        monkeypatch.setattr(downloads, "_PAUSES", (0, 0, 0))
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
        (["cut"] * 9, "broke off", 4),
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


def test_each_declaration_is_that_of_the_real_data(server, tmp_path, data_dir):
    """The server has the real files, under the URLs that their README gives."""
    table = (data_dir / "README.md").read_text()
    for name, url in re.findall(r"^\| `(\S+)` \|.*\| <(\S+)> \|", table, re.MULTILINE):
        server.files[url] = (data_dir / name).read_bytes()
    gum = re.search(r"`(\S+)coref/ontogum/conllu/<doc>", table)[1]
    with tarfile.open(data_dir / "ontogum/ontogum-documents.tar.xz") as archive:
        server.files |= {gum + m.name: archive.extractfile(m).read() for m in archive if m.isfile()}
    for dataset in catalogue.DATASETS:
        for file in () if isinstance(dataset.origin, licensed.Copy) else dataset.origin:
            unpack = gzip.decompress if file.parts else bytes
            assert unpack(file.get(tmp_path, "").read_bytes()) == unpack((data_dir / file.path).read_bytes())
    assert len(visible(tmp_path)) == 19
    assert public.WIKIPEDIA.url.format("00") in table
    assert (
        sha256(lzma.decompress((data_dir / public.WIKIPEDIA.path).read_bytes())) == public.WIKIPEDIA.checksum
    )


def test_the_open_corpus_is_downloaded_and_parsed_once(server, tmp_path, pipeline, monkeypatch):
    pages = [
        f'<doc id="{n}" url="u" title="T">\nSailors steer by stars.\n</doc>\n'.encode() for n in range(100)
    ]
    server.files = {public.WIKIPEDIA.url.format(f"{n:02}"): page for n, page in enumerate(pages)}
    monkeypatch.setattr(public, "WIKIPEDIA", replace(public.WIKIPEDIA, checksum=sha256(b"".join(pages))))
    lab, recipe = (
        Lab(Store(tmp_path / "store"), tmp_path / "data", pipeline="xx_none"),
        CorpusRecipe("enwiki-aa"),
    )
    with pytest.raises(EmbedlabError, match=r"AA\.conllu\.xz is missing, and has to be parsed.*xx_none"):
        lab.corpus(recipe)
    assert not server.requests
    entry = replace(lab, pipeline=pipeline).corpus(recipe)
    corpus = Corpus.open(entry.folder)
    assert (corpus.size, sorted(corpus.words)) == (500, [".", "by", "sailors", "stars", "steer"])
    assert "prep_by" in corpus.arcs.names
    (tmp_path / "data" / public.WIKIPEDIA.path).unlink()
    assert lab.corpus(recipe).key == entry.key and len(server.requests) == 100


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
