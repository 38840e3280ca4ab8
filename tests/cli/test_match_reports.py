"""match's --replace, --line-numbers, --jsonl and feeds, and its order on many threads."""

import gzip
import json
import random
import subprocess

import pytest


def test_replace_leaves_no_part_of_a_secret(cli):
    cli.file("t.txt", "Ann Lee-Smith met ANN\r\nannex")
    cli.file("names", "Ann Lee\nLee-Smith\nann\n")
    assert (
        cli.out("match", "-f", "names", "-iw", "--replace", "[X]", "t.txt")
        == "[X] met [X]\r\nannex"
    )
    assert cli.out("match", "-e", "nobody", "--replace", "", stdin=b"a\0b") == "a\0b"
    assert cli.out("match", "-e", "b", "--replace=", stdin=b"abc") == "ac"
    assert "no patterns" in cli.error(
        "match", "-f", cli.file("none", "\n"), "--replace", "x", "t.txt"
    )
    assert "--replace" in cli.error("match", "-e", "a", "-c", "--replace", "x", "t.txt")


def test_replace_answers_a_live_pipe():
    command = ["warpcomb", "match", "-e", "secret", "--replace", "*"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as live:
        live.stdin.write(b"a secret\nanother sec")
        assert live.stdout.readline() == b"a *\n"
        live.stdin.write(b"ret\n")
        assert live.stdout.readline() == b"another *\n"


def test_line_numbers_and_jsonl(cli):
    cli.file("t.log", "\ufeffushers\r\n\nshe\tsaid")
    assert cli.out("match", "-e", "she", "-e", "he", "--line-numbers", "t.log").splitlines() == [
        "file\tstart\tend\tpattern\ttext\tline\tline_text",
        "t.log\t4\t7\t0\tshe\t1\tushers",
        "t.log\t5\t7\t1\the\t1\tushers",
        "t.log\t12\t15\t0\tshe\t3\tshe\\tsaid",
        "t.log\t13\t15\t1\the\t3\tshe\\tsaid",
    ]
    for options in (["--line-numbers"], ["--counts"], []):
        search = ("match", "-e", "she", *options, "t.log")
        rows = cli.out(*search, "--jsonl").splitlines()
        assert list(map(json.loads, rows)) == json.loads(cli.out(*search, "--json"))
    assert cli.out("match", "--line-num", "said", "t.log") == "3:she\tsaid\n"


@pytest.mark.parametrize(
    ("feed", "column", "label"),
    [
        ('ip,family\n10.0.0.1,"Emotet, v2"\n,empty\n10.0.0.2,Qakbot\n', "ip", "family"),
        (
            '####\n# Last updated\n#\n# "seen","IP","family"\n'
            '"2024", "10.0.0.1", "Emotet, v2"\n# END\n',
            "ip",
            "family",
        ),
        (
            "\ufeffMy feed\r\nfamily;ip\r\nEmotet, v2; 10.0.0.1 \r\n"
            "Qakbot;10.0.0.2\r\nx;10.0.0.3\r\n",
            "ip",
            "1",
        ),
        ("1\t10.0.0.1\tEmotet, v2\n", "2", "3"),
        ('ip,family\n"10.0.0.1\n","Emotet, v2"\n', "ip", "2"),
    ],
)
def test_patterns_and_labels_from_a_feed(cli, feed, column, label):
    search = ("match", "-f", cli.file("feed.csv", feed), "--column", column, "--label", label)
    text = b"ip 10.0.0.1 up"
    assert (
        cli.out(*search, stdin=text)
        == "file\tstart\tend\tpattern\ttext\tlabel\n-\t3\t11\t0\t10.0.0.1\tEmotet, v2\n"
    )
    assert cli.out(*search, "--replace", "<{label}>", stdin=text) == "ip <Emotet, v2> up"


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("n", b"Ann,admin\nbob@x.org,user\n", "--column 1", "--header"),
        ("n", b"ip,sha256\n1.1.1.1,ff\n", "--column 1", "--header"),
        ("n", b"name\nLee, Ann\nBob\n", "--column name", "in quotes"),
        ("n.csv", b"name,kind\nAnn,person\n", "", "--column"),
        ("n", b"Jos\xe9\n", "", "--pattern-encoding"),
        ("n", "Ann".encode("utf-16le"), "", "--pattern-encoding"),
    ],
)
def test_a_list_that_would_leak_is_refused(cli, name, content, options, cause):
    assert cause in cli.error(
        "match", "-f", cli.file(name, content), *options.split(), "--replace", "X"
    )


def test_replace_takes_lists_as_they_are_typed(cli):
    assert cli.out("match", "-f", cli.file("n", " Ann \n"), "--replace", "X", stdin=b"=Ann") == "=X"
    table = (
        "match",
        "-f",
        cli.file("n", "Ann,admin\nBob,bob@x.org\n"),
        "--column",
        "1",
        "--replace",
        "X",
    )
    assert cli.out(*table, stdin=b"Ann Bob") == "X X"
    assert cli.out(*table, "--header", "yes", stdin=b"Ann Bob") == "Ann X"
    cli.out(*table, "--output", "o.gz", stdin=b"Ann\n" * 200_000)
    assert gzip.decompress((cli.folder / "o.gz").read_bytes()) == b"X\n" * 200_000


@pytest.mark.parametrize("options", ["-c", "-n", "-vnb", "-nA1", "-ob"])
def test_a_word_in_nearly_every_line(cli, options):
    lines = random.Random(1).choices(["eeee e", "tee", "", " of"], k=400_000)
    cli.file("t.txt", "\n".join([*lines, *["xx"] * 400_000, *lines]))
    wanted = subprocess.check_output(["grep", options, "e", "t.txt"], cwd=cli.folder)
    assert cli.run("match", options, "e", "t.txt").stdout == wanted


def test_a_missing_column_is_named(cli):
    cli.file("feed.csv", "ip,family\n10.0.0.1,x\n")
    assert "'ip', 'family'" in cli.error("match", "-f", "feed.csv", "--column", "address")
    assert "no column '3'" in cli.error("match", "-f", "feed.csv", "--column", "3")


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("tree"), random.Random(1)
    lines = [
        f"{chance.choice(['ok'] * 30 + ['needle'])} {'x' * chance.randrange(200)}\n"
        for _ in range(5000)
    ]
    for i in range(300):
        text = "".join(
            chance.choices(lines, k=100_000 if i == 150 else chance.randrange(400))
        ).encode()
        text = text + b"\0needle" if i % 70 == 10 else text
        text = (
            gzip.compress(text, 1)[: -9 if i % 100 == 0 else None]
            if i % 25 == 0 and i != 150
            else text
        )
        (folder / f"{i:03}").write_bytes(text)
    return folder


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-nb",
        "-c",
        "-l",
        "-vc",
        "-nC1",
        "--counts",
        "--jsonl",
        "--json",
        "--line-numbers",
        "--replace=-",
    ],
)
def test_threads_keep_the_order_of_files_and_notes(cli, tree, options):
    one, two = (
        cli.run("match", "-e", "needle", *options.split(), "--threads", count, "-r", str(tree))
        for count in "12"
    )
    assert (two.returncode, two.stderr) == (one.returncode, one.stderr)
    assert two.stdout == one.stdout
    assert one.stdout.count(b"\n") > 1


def test_a_folder_may_hold_the_redirected_output(cli):
    cli.file("a.txt", "needle\n" * 50_000)
    done = subprocess.run(
        "warpcomb match -rn needle . > z.txt", shell=True, cwd=cli.folder, capture_output=True
    )
    assert done.stderr == b"warpcomb: ./z.txt: input file is also the output\n"
    assert (cli.folder / "z.txt").read_text().count("\n") == 50_000
    assert "also the input" in cli.error("match", "-r", "needle", ".", "--output", "z.txt")


def test_replace_keeps_files_apart_and_finds_decomposed_accents(cli):
    files = [cli.file(f"{i}.txt", text) for i, text in enumerate(["Zoe\u0308", "", "a\n", "Zoë b"])]
    assert cli.out("match", "-e", "Zoë", "--replace", "X", *files) == "X\na\nX b\n"


@pytest.mark.parametrize("options", ["-F", "-nbH", "-c", "-vc", "-noT", "-ab", "-zn", "-xn"])
@pytest.mark.parametrize("oddity", [b"", b"\0", b"x" * 900_000, b"ne" * 600_000 + b"\n"], ids=len)
def test_threads_share_a_large_file_by_pieces(cli, options, oddity):
    chance = random.Random(1)
    lines = [b"%s%s\n" % (chance.choice([b"ok", b"ne"]), b"x" * n) for n in range(300)]
    head, tail = (b"".join(chance.choices(lines, k=k)) for k in (60_000, 20_000))
    name = cli.file("large", b"ne\n" + head + oddity + tail + b"ne")
    one, two = (cli.run("match", "-e", "ne", options, "--threads", n, name) for n in "12")
    assert (two.returncode, two.stderr, two.stdout) == (one.returncode, one.stderr, one.stdout)
    assert one.stdout


def test_replace_leaves_nothing_for_an_invisible_character_or_another_encoding(cli):
    cli.file("names", "\ufeffJosé\r\n\ufeffMüller\xa0\r\n\u3000山田\n")
    replace = ("match", "-f", "names", "--replace", "X")
    text = "José, Müller, 山田. " * 200_000
    assert cli.out(*replace, stdin=text.encode()) == "X, X, X. " * 200_000
    for old in ("José Müller\n", "José"):
        cli.file("old.txt", old.encode("cp1252"))
        assert "old.txt: it is not UTF-8" in cli.error(*replace, "old.txt")
        assert set(cli.out(*replace, "--encoding", "cp1252", "old.txt").split()) == {"X"}


@pytest.mark.parametrize(("options", "wanted"), [("-ci", 5), ("-ciw", 3), ("-civ", 1), ("-c", 3)])
def test_long_lines_are_judged_whole(cli, options, wanted):
    starts = ["Ab ", "ab ", " " * 1022 + "abc", " " * 5000 + "ab ", "", "xAb"]
    cli.file("long", "".join(f"{start}{'x' * 9000}\n" for start in starts))
    assert cli.out("match", options, "ab", "long") == f"{wanted}\n"
