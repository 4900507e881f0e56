"""Writes man pages and bash completion from the commands' own --help: manuals.py BIN OUTPUT."""
import gzip
import re
import subprocess
import sys
from pathlib import Path

SUMMARIES = {
    "ttacc": "compile for a transport triggered machine",
    "ttasim": "simulate a transport triggered machine",
    "tta": "make, test and explore transport triggered machines",
}
OPTION = re.compile(r"\s+((?:-\w,?\s*)?(?:--[\w-]+)?(?:\[?=\S+| \[?[A-Z]\S*)?)\s+(\S.*)")
ENTRY = re.compile(r"  (\w+)\s+(\S.*)")


def ask(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")


def format_body(lines: list[str]) -> list[str]:
    """A line that ends in a colon is a heading; indented lines are options, commands or verbatim text."""
    page = [".SH DESCRIPTION"]
    heading = ""
    for line in lines:
        entry = OPTION.fullmatch(line) if line.lstrip().startswith("-") else None
        entry = entry or (ENTRY.fullmatch(line) if heading == "Commands" else None)
        if not line:
            page.append(".PP")
        elif line.endswith(":") and not line.startswith(" ") and page[-1] == ".PP":
            heading = line[:-1]
            page[-1] = f".SH {heading.upper()}" if " " not in heading else f".SS {roff(heading)}"
        elif entry:
            page += [".TP", f"\\fB{roff(entry[1].strip())}\\fR", roff(entry[2])]
        elif line.startswith(" "):
            page += [".nf", roff(line[2:]), ".fi"]
        else:
            page.append(roff(line))
    return page


def format_page(name: str, summary: str, help_text: str, version: str, others: list[str]) -> str:
    usage, _, *lines = help_text.splitlines()
    page = [f'.TH {name.upper()} 1 "" "ttacc {version}" "User Commands"', ".SH NAME", f"{name} \\- {roff(summary)}"]
    page += [".SH SYNOPSIS", roff(usage.removeprefix("Usage: ")), *format_body(lines), ".SH SEE ALSO", ".nh", ".ad l"]
    page += [", ".join(f"\\fB{other}\\fR(1)" for other in others if other != name), ".PP"]
    return "\n".join([*page, "The manual is in share/doc/ttacc/docs of the installation.", ""])


def list_words(help_text: str) -> str:
    """The long options, and the verbs of edits."""
    options = re.findall(r"^\s+(?:-\w, )?(--[\w-]+)", help_text, re.MULTILINE)
    return " ".join(options + re.findall(r"^  ((?:add|set|remove)-[\w-]+)", help_text, re.MULTILINE))


def format_completion(name: str, words: str, subcommands: dict[str, str]) -> str:
    cases = "".join(f'        {command}) words="{list_words(text)}" ;;\n' for command, text in subcommands.items())
    choice = f"    ((COMP_CWORD > 1)) && case ${{COMP_WORDS[1]}} in\n{cases}    esac\n" if subcommands else ""
    return f"""_{name}() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} words="{words}"
{choice}    COMPREPLY=()
    # Anything else is left to the completion of file names.
    if [[ $word == *-* || ($COMP_CWORD == 1 && $words != -*) ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    fi
}}
complete -o default -F _{name} {name}
"""


def main() -> None:
    programs, output = map(Path, sys.argv[1:])
    version = ask(programs / "tta", "--version").split()[1]
    helps = {name: ask(programs / name, "--help") for name in SUMMARIES}
    listing = helps["tta"].split("Commands:\n")[1].split("\n\n")[0]
    summaries = dict(ENTRY.findall(listing))
    subcommands = {command: ask(programs / "tta", command, "--help") for command in summaries}
    pages = {name: (SUMMARIES[name], text) for name, text in helps.items()}
    pages |= {f"tta-{command}": (summaries[command], text) for command, text in subcommands.items()}

    (output / "man1").mkdir(parents=True, exist_ok=True)
    for name, (summary, text) in pages.items():
        page = format_page(name, summary, text, version, list(pages) if name == "tta" else list(SUMMARIES))
        (output / "man1" / f"{name}.1.gz").write_bytes(gzip.compress(page.encode(), mtime=0))
    (output / "completions").mkdir(exist_ok=True)
    for name in ("ttacc", "ttasim"):
        (output / "completions" / name).write_text(format_completion(name, list_words(helps[name]), {}))
    words = " ".join([*subcommands, "--help", "--version"])
    (output / "completions/tta").write_text(format_completion("tta", words, subcommands))


if __name__ == "__main__":
    main()
