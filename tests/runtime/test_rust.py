"""Rust without std, built as docs/c-support.md says."""
import subprocess
import unittest
from pathlib import Path

from harness import MACHINES, TestCase, compile_and_run, skip_without

# Debian's, for which libstd-rust-dev-wasm32 has `core`. One that rustup has put in PATH may lack it.
RUSTC = Path("/usr/bin/rustc")
SOURCE = Path(__file__).with_name("programs") / "shapes.rs"


class Rust(TestCase):
    def test_core_library_and_panic(self):
        subprocess.run([RUSTC, "--edition=2021", "--target=wasm32-unknown-unknown", "--crate-type=staticlib", "-O", "-Clto",
                        "-Cpanic=abort", "--emit=llvm-bc,link", "--out-dir", self.folder, SOURCE], check=True)
        bad_index_line = SOURCE.read_text().splitlines().index("    numbers[unknown(5)].into()") + 1
        expected = ["[-26, -4, 9, 15, 31]", "Square(4)", f"Circle {{ radius: {0.1 + 0.2} }}", str((2**64 - 1) * 1000 // 7),
                    f"({2**31 - 1}, 255, None)", "42", f"({0x2C480000}, 5, 2)", f"panic at line {bad_index_line}"]
        for level in "-O0", "-O3":
            outcome = compile_and_run(MACHINES / "small3.adf", level, self.folder / "shapes.bc", status=3)
            self.assertEqual(outcome.output.decode().splitlines(), expected, level)


if __name__ == "__main__":
    skip_without(RUSTC)
    unittest.main()
