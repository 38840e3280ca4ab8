"""`match --lines` against GNU grep -F."""

import os
import random
import re
import subprocess

import pytest


def assert_equals_grep(cli, arguments, stdin=b"", locale="C.UTF-8"):
    grep = subprocess.run(
        ["grep", "-F", *arguments],
        cwd=cli.folder,
        input=stdin,
        capture_output=True,
        env={"PATH": os.environ["PATH"], "LC_ALL": locale},
    )
    own = ["--ascii"] if locale == "C" else []
    ours = cli.run("match", "-F", "--threads", "1", *own, *arguments, stdin=stdin)
    assert (ours.returncode, ours.stdout) == (grep.returncode, grep.stdout), arguments
    assert ours.stderr.count(b"\n") == grep.stderr.count(b"\n"), arguments


OPTIONS = [
    *(f"-{flag}" for flag in "cnvlLxoqHhiwbaFsZIzT"),
    *("-A1", "-B2", "-C1", "-A0", "-2", "-m1", "-m2", "--max-count=0", "--no-ignore-case"),
    *("--color=always", "--color", "--label=in", "--line-buffered", "--no-group-separator"),
    *("--include=*u", "--exclude=t", "--exclude-dir=d/", "--group-separator=", "--null"),
    *("--group=XYZ", "--line-n", "--devices=skip"),
]
FILES = [["t"], ["t", "d/u"], ["-r", "d"], ["-r"], ["-R", "."], ["-"], [], ["absent", "t"]]


@pytest.mark.parametrize("seed", range(12))
def test_random_options_and_texts(cli, seed):
    chance = random.Random(seed)
    (cli.folder / "d").mkdir()
    (cli.folder / "link").symlink_to("d")
    for _ in range(50):
        locale, letters, wanted = chance.choice(
            [
                ("C", "ab \n", "aab "),
                ("C", "aaabB_ .\r\xe9\n", "aab "),
                ("C", "aab  \n\n\0", "aab "),
                ("C.UTF-8", "жжЖéÉ中«a \n\n", "жжÉ中a"),
            ]
        )
        for name in ("t", "d/u", "d/v"):
            text = "".join(chance.choices(letters, k=chance.choice([0, 5, 80, 80])))
            cli.file(name, text.encode("latin-1" if locale == "C" else "utf-8"))
        options = [option for option in OPTIONS if chance.random() < 0.1]
        if "-x" in options and "-w" in options:  # grep then takes the line break into the match.
            options.remove("-w")
        chance.shuffle(options)
        words = ["".join(chance.choices(wanted, k=chance.choice([1, 2, 2, 3]))) for _ in range(3)]
        if "-w" in options:  # grep also shows a match that directly follows another.
            words = [word.strip() or "a" for word in words]
        patterns = chance.choice(
            [[words[0]], [f"--regexp={words[0]}"], [x for word in words for x in ("-e", word)]]
        )
        assert_equals_grep(cli, options + patterns + chance.choice(FILES), b"a b\nab", locale)


@pytest.mark.parametrize("options", ["-n", "-c", "-vc", "-ob", "-xn", "-wn", "-nC3", "-vnB9999"])
def test_across_blocks(cli, options):
    text = bytes(random.Random(1).choices(b"abcdefg \n", k=2_500_000)) + b"g" * 2_000_000 + b" abcd"
    assert_equals_grep(cli, [options, "-e", "abcd", "-e", "gfe\ncab", cli.file("t", text)])


@pytest.mark.parametrize("options", ["-n", "-x", "-w", "-o", "-c", "-vc", "-L"])
@pytest.mark.parametrize("patterns", [["-e", "", "-e", "b"], [""], ["--regexp="], ["-f/dev/null"]])
def test_empty_patterns_and_lists(cli, options, patterns):
    assert_equals_grep(cli, [options, *patterns, cli.file("t", "a\n\na a\na  a\nb\n")])


@pytest.mark.parametrize("options", ["-n", "-in", "-wn", "-iwob", "-ivc"])
def test_real_prose(cli, prose, options):
    words = random.Random(1).sample(sorted(set(re.findall(r"[^\W\d]{2,}", prose))), 300)
    listed = cli.file("list", "\n".join(word[:6].swapcase() for word in words if "ß" not in word))
    assert_equals_grep(cli, [options, "-f", listed, "-e", words[0], cli.file("t", prose)])


def test_a_limit_leaves_the_rest_of_standard_input(cli):
    cli.file("t", "b1\na\nb2\nb3\n")
    script = "(read x; warpcomb match -m1 b; echo then; cat) < t"
    assert subprocess.check_output(["sh", "-c", script], cwd=cli.folder) == b"b2\nthen\nb3\n"


def test_values_that_look_like_options(cli):
    cli.file("t", "-5\n--color\nx\n")
    for arguments in (["-e", "-5"], ["-ne", "--color"], ["--", "-5"]):
        assert_equals_grep(cli, [*arguments, "t"])


@pytest.mark.parametrize("option", ["-s", "-R", "--include=t", "--line-buffered", "--color=never"])
def test_options_that_only_grep_has_imply_lines_unless_a_table_is_asked_for(cli, option):
    assert cli.out("match", option, "-e", "b", cli.file("t", "abc\n")) == "abc\n"
    assert cli.out("match", option, "--counts", "-e", "b", "t").endswith("0\t1\tb\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["a\r\nb\r\n", "a\n\nb", "\r\n\r\nb\r", "\n"])
def test_a_list_less_itself_is_empty(cli, text, encoding):
    result = cli.run("match", "-vxFf", cli.file("a", text.encode(encoding)), "a")
    assert (result.returncode, result.stdout, result.stderr) == (1, b"", b"")


def test_a_list_finds_its_words_whatever_ends_the_lines(cli):
    cli.file("list", "\ufeffone\r\n\r\ntwo\r\n")
    assert (
        cli.out("match", "-Ff", "list", cli.file("log", "one 1\nsix\n2 two\n")) == "one 1\n2 two\n"
    )
    assert cli.out("match", "-vxFf", "list", cli.file("all", "two\r\nsix\r\n")) == "six\r\n"


def test_an_empty_list_gives_an_empty_table(cli):
    result = cli.run("match", "-f", cli.file("list", "\n"), cli.file("t", "x"))
    assert (result.returncode, result.stdout) == (1, b"file\tstart\tend\tpattern\ttext\n")


@pytest.mark.parametrize("options", ["-ci e", "-n -e e -e @", "-vi -e E -e [", "-ci s", "-cw e"])
def test_letters_that_most_lines_hold(cli, options):
    chance = random.Random(1)
    lines = ("".join(chance.choices("eEsſ`@[{é ", k=chance.randrange(9))) for _ in range(120_000))
    assert_equals_grep(cli, [*options.split(), cli.file("a.txt", "\n".join(lines))])


@pytest.mark.parametrize("seed", range(4))
def test_random_options_where_matches_are_dense(cli, seed):
    chance = random.Random(seed)
    sizes = chance.choices([0, 1, 3, 9, 62, 63, 64, 200], [9, 9, 9, 9, 1, 1, 1, 1], k=50_000)
    lines = ["".join(chance.choices("aAbBkK\u212a@`é ", k=size)) for size in sizes]
    lines[20_000:20_000] = ["x" * 99] * 5000 * (seed % 2)  # The matches thin out, and come back.
    text = "\n".join(lines)
    cli.file("t", text + "\0\na\n" * (seed == 2))
    cli.file("z", text.replace("\n", "\0"))
    for fixed in ["", "-c", "-v", "-vc", "-i", "-m9999", "-z", "-nC1", "-H", "-b"]:
        options = fixed.split() + [one for one in ["-i", "-v", "-c"] if chance.random() < 0.2]
        words = chance.choice([["a"], ["ab", "@"], ["b", "Aa", "é" * 2], ["a", "b" * 31]])
        patterns = [x for word in words for x in ("-e", word)]
        assert_equals_grep(cli, [*options, *patterns, "z" if fixed == "-z" else "t"])
