import os
import shutil
import sys
import tempfile
import zipfile
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

import pytest
import registry
from user import User

ROOT = Path(__file__).resolve().parents[2]


@contextmanager
def scratch():
    """pytest's own folders would be kept, each with several copies of the binary."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder).resolve()


@pytest.fixture(scope="session")
def tools():
    """A folder for PATH, with the package managers and the few programs that their scripts need."""
    cache = Path(os.environ["SUITE_CACHE"], "packages")
    programs = {
        **{name: shutil.which(name) for name in ("node", "npm", "npx", "sh", "sed", "dirname", "uname")},
        **{name: cache / "venv/bin" / name for name in ("uv", "uvx", "pipx")},
        **{name: cache / "node_modules/.bin" / name for name in ("pnpm", "yarn")},
        **dict.fromkeys(("bun", "bunx"), next(cache.glob("node_modules/@oven/*/bin/bun"))),
        "python3": Path(sys.executable).resolve(),
    }
    with scratch() as folder:
        for name, program in programs.items():
            (folder / name).symlink_to(program)
        yield folder


@pytest.fixture(scope="session")
def releases():
    """Holds the packages from dist/ in `old`, and the same under a later version in `new`."""
    with scratch() as folder:
        shutil.copytree(ROOT / "dist", folder / "old")
        (folder / "new").mkdir()
        for name, content in repackaged("99.0.0").items():
            (folder / "new" / name).write_bytes(content)
        yield folder


def repackaged(version):
    script = ModuleType("package")
    script.__file__ = str(ROOT / "scripts/package")
    SourceFileLoader("package", script.__file__).exec_module(script)
    (wheel,) = script.DIST.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        binary = archive.read(f"handraise-{script.VERSION}.data/scripts/handraise")
    platform, tag = script.PLATFORMS[f"{os.uname().machine}-unknown-linux-gnu"]
    build = script.Build(binary, tag, compression=0)
    script.VERSION = version
    library = script.npm_library(script.compile_typescript(), [platform])
    return script.wheel(build) | script.npm_binary(build, platform) | library


@pytest.fixture(scope="session")
def variables(releases):
    with registry.serve([*releases.glob("old/*.tgz"), *releases.glob("new/*.tgz")]) as url:
        yield {"OLD": str(releases / "old"), "NEW": str(releases / "new"), "REGISTRY": url}


@pytest.fixture
def user(tools, variables):
    with scratch() as home:
        yield User(home, tools, variables)


@pytest.fixture(scope="module")
def npm_user(tools, variables):
    """A user whose `handraise` is the npm package's launcher."""
    with scratch() as home:
        user = User(home, tools, variables)
        user.run("npm install --global $OLD/*.tgz")
        yield user
