"""The installed tree, moved to a path with spaces, and the Debian package."""
import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness

BUILD = harness.BIN.parent
PROGRAMS = Path(__file__).resolve().parent / "programs"
MIX = harness.ROOT / "tests/designer/programs/mix.c"
GPU, PPU = harness.ROOT / "tests/gpu/programs", harness.ROOT / "tests/ppu/programs"
MIX_OUTPUT = MIX.with_suffix(".expected").read_text()


class Install(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        parent = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run(["cmake", "--install", BUILD, "--prefix", parent / "first"], check=True, stdout=subprocess.DEVNULL)
        cls.prefix = (parent / "first").rename(parent / "moved hère")
        cls.machine = cls.prefix / "share/ttacc/machine-defs/small3.adf"

    def call(self, *command, **environment):
        path = f"{self.prefix}/bin:{self.prefix}/lib/tta/openasip-names:{os.environ['PATH']}"
        done = subprocess.run(list(map(str, command)), cwd=self.folder, env=dict(os.environ, PATH=path, **environment), capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout

    def simulate(self, program, *options):
        return self.call("ttasim", "-a", self.machine, "-p", program, *options)

    def test_c_and_bitcode_with_every_engine(self):
        self.call("ttacc", "-a", self.machine, "--emit-llvm", "-o", "mix.bc", MIX)
        self.call("ttacc", "-a", self.machine, "mix.bc")
        self.assertEqual(self.simulate("a.out", "--engine", "translate", "--translate-threshold", 5), MIX_OUTPUT)
        self.assertIn(MIX_OUTPUT, self.simulate("a.out", "-e", "run"))

    def check_guests(self, tools):
        def output_of(*inputs):
            self.call(tools / "ttacc", "-a", machine, "-O1", *inputs)
            return subprocess.run([tools / "ttasim", "-a", machine, "-p", self.folder / "a.out"], capture_output=True, check=True).stdout

        machine = tools.parent / "share/ttacc/machine-defs/dsp6.adf"
        for kernel in ("saxpy.gcn.elf", "saxpy.maxwell.cubin"):
            self.assertEqual(output_of("-DNAME=saxpy", GPU / "launch.c", GPU / kernel), (GPU / "saxpy.expected.bin").read_bytes())
        self.call("powerpc64-linux-gnu-gcc", "-mcpu=cell", "-O2", "-ffreestanding", "-nostdlib", "-static", "-fno-stack-protector",
                  "-I", PPU / "include", MIX, PPU / "start.c", "-lgcc", "-o", "mix.elf")
        self.assertEqual(output_of("mix.elf").decode(), MIX_OUTPUT)

    def test_guests(self):
        self.check_guests(self.prefix / "bin")

    def test_the_tree_uses_its_own_files_and_not_those_of_the_build(self):
        runtime = self.prefix / "lib/tta/le32/runtime.bc"
        self.addCleanup(runtime.rename(runtime.with_suffix(".away")).rename, runtime)
        done = subprocess.run([self.prefix / "bin/ttacc", "-a", self.machine, MIX], cwd=self.folder, capture_output=True, text=True)
        self.assertIn(f"{runtime}: error", done.stderr)
        for path in self.prefix.rglob("*"):
            if path.is_file() and not (content := path.read_bytes()).startswith(b"\x7fELF"):
                self.assertNotIn(bytes(BUILD), content, path)

    def test_openasip_names(self):
        self.assertFalse((self.prefix / "bin/oacc").exists())
        self.call("oacc", "-O3", "-a", self.machine, "-o", "mix.tpef", MIX)
        self.call("tcedisasm", self.machine, "mix.tpef")
        self.assertEqual(self.call("tcedisasm", "-s", self.machine, "mix.tpef"), (self.folder / "mix.tpef.S").read_text())
        self.call("tceasm", "-q", "-o", "again, with spaces.tpef", self.machine, "mix.tpef.S")
        self.assertEqual(self.simulate("again, with spaces.tpef"), MIX_OUTPUT)

    def check_client(self, client):
        version, exited, cycles, instructions, was_cut, output = self.call(client, self.machine, MIX, LD_LIBRARY_PATH=f"{self.prefix}/lib").split(" ")
        self.call("ttasim", "-a", "wider.adf", "-p", "client.tpef", "--stats-json", "figures.json")
        figures = json.loads((self.folder / "figures.json").read_text())
        self.assertEqual((exited, was_cut, output), ("1", "1", MIX_OUTPUT))
        self.assertEqual((int(cycles), int(instructions)), (figures["cycles"], figures["code_instructions"]))
        self.assertEqual(self.call("tta", "--version"), f"tta {version}\n")

    def test_api_through_cmake(self):
        self.call("cmake", "-G", "Ninja", "-S", PROGRAMS / "client", "-B", "build", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.call("cmake", "--build", "build")
        self.check_client("build/client")
        done = subprocess.run(["build/client", self.machine, "absent.c"], cwd=self.folder, capture_output=True, text=True)
        self.assertRegex(done.stderr, "absent.c: error")

    def test_api_through_pkg_config(self):
        # pkg-config quotes bytes, not characters, for the shell.
        (self.folder / "link").symlink_to(self.prefix)
        flags = self.call("pkg-config", "--cflags", "--libs", "ttacc", PKG_CONFIG_PATH=f"{self.folder}/link/lib/pkgconfig")
        self.call("cc", "-std=c99", "-Wall", "-Werror", "-o", "client", PROGRAMS / "client/client.c", *shlex.split(flags))
        self.check_client("./client")
        exports = self.call("nm", "--dynamic", "--defined-only", "--just-symbols", self.prefix / "lib/libttacc.so").split()
        self.assertEqual(set(exports), set(re.findall(r"(ttacc_\w+)\(", (self.prefix / "include/ttacc.h").read_text())))

    def test_toolchain_file(self):
        source = Path(shutil.copytree(PROGRAMS / "firmware", self.folder / "firmware"))
        self.call("cmake", "-G", "Ninja", "-S", source, "-B", "build", "--toolchain", self.prefix / "share/ttacc/toolchain.cmake",
                  f"-DTTA_MACHINE={self.machine}", "-DCMAKE_BUILD_TYPE=Release")
        self.call("cmake", "--build", "build")
        self.assertEqual(self.simulate("build/firmware.tpef"), "c")
        self.assertIn("100% tests passed", self.call("ctest", "--test-dir", "build"))
        self.assertIn("no work to do", self.call("cmake", "--build", "build"))
        (source / "letters.h").write_text((source / "letters.h").read_text().replace("'a'", "'A'"))
        self.call("cmake", "--build", "build")
        self.assertEqual(self.simulate("build/firmware.tpef"), "C")

    def test_man_pages_hold_every_option(self):
        pages = sorted((self.prefix / "share/man/man1").iterdir())
        self.assertLessEqual({"ttacc.1.gz", "ttasim.1.gz", "tta.1.gz", "tta-explore.1.gz"}, {page.name for page in pages})
        for page in pages:
            done = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"], input=gzip.decompress(page.read_bytes()), capture_output=True)
            self.assertEqual(done.stderr, b"", page.name)
            help_text = self.call(*page.name.removesuffix(".1.gz").split("-"), "--help")
            self.assertIn("Example", help_text)
            for option in re.findall(r"--[\w-]+", help_text):
                self.assertIn(option.encode(), done.stdout, page.name)

    def test_completion(self):
        for line, expected in (("tta ex", "explore"), ("tta explore --bu", "--budget"), ("tta edit remove-b", "remove-bus"),
                               ("ttasim --stats", "--stats-json"), ("ttacc --emit", "--emit-llvm"), ("tta test sui", "")):
            name, *words = line.split()
            script = f'source "$0"; COMP_WORDS=({line}); COMP_CWORD={len(words)}; _{name}; echo "${{COMPREPLY[*]}}"'
            self.assertEqual(self.call("bash", "-c", script, self.prefix / "share/bash-completion/completions" / name).strip(), expected)

    def test_debian_package(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder, "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=zstd")
        package = next(self.folder.glob("ttacc_*.deb"))
        depends = {entry.split()[0] for entry in self.call("dpkg-deb", "--field", package, "Depends").split(",")}
        self.assertLessEqual({"clang-22", "libllvm22", "libxml2", "libjansson4", "libsqlite3-0", "libtcl8.6", "libelf1"}, depends)
        self.call("dpkg-deb", "--extract", package, "root")
        self.call("root/usr/bin/ttacc", "-a", self.machine, MIX)
        self.assertEqual(self.call("root/usr/bin/ttasim", "-a", self.machine, "-p", "a.out"), MIX_OUTPUT)
        self.check_guests(self.folder / "root/usr/bin")
        for notice in ("copyright", "COPYING.NEWLIB"):
            self.assertTrue((self.folder / "root/usr/share/doc/ttacc" / notice).exists())


if __name__ == "__main__":
    unittest.main()
