import os

import pytest

from evalcore.files import replacing

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and permissions")


def write(path, data):
    with replacing(path) as file:
        file.write(data)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write(tmp_path / "out", b"old")

    with pytest.raises(TypeError):
        write(tmp_path / "out", "not bytes")

    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"out": b"old"}


@posix
def test_a_link_stays_a_link_and_a_private_file_private(tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "link").symlink_to("target")

    write(link, b"new")

    assert (link.is_symlink(), target.read_bytes(), target.stat().st_mode & 0o777) == (True, b"new", 0o600)


@posix
def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")

    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe, b"new")
        assert (reader.read(), pipe.is_fifo()) == (b"new", True)
