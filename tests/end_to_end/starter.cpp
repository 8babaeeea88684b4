// evidence/starter.cu, as it is and as a student might change it.
#include <algorithm>
#include <fstream>
#include <numeric>
#include <set>
#include <sstream>

#include "built.h"
#include "source_text.h"
#include "transcript.h"

namespace {

using Picture = std::vector<std::string>;

std::string starterWith(const std::vector<Edit>& edits) {
    return edited(edits, readFile(kRoot + "/evidence/starter.cu"));
}

Edit smallRounds(int rounds) {
    return {"kSmallRounds = 200", "kSmallRounds = " + std::to_string(rounds)};
}

// Gives each thread four rows in all but the tiniest grids.
const Edit kFourRowsEach = {"s.height >= 4000000", "s.height >= 20"};

struct Problem {
    std::string cell;
    int halo;
    std::string firstCell, newCell, cellValue = "return cell;";
    bool wraps = false;
};

// The starter, with another problem between its two markers.
std::string starterFor(const Problem& problem, int rounds) {
    std::string source = starterWith({});
    const size_t begin = source.find("// ---- your problem: begin ----\n");
    const size_t end = source.find("// ---- your problem: end ----\n");
    CHECK(begin < end && end != std::string::npos);
    return source.replace(
        begin, end - begin,
        problem.cell +
            "\nconstexpr int kHalo = " + std::to_string(problem.halo) +
            ";\nconstexpr bool kWraps = " + (problem.wraps ? "true" : "false") +
            ";\nconstexpr int kSmallRounds = " + std::to_string(rounds) +
            ";\n__device__ Cell old(Place p, int dx, int dy);\n"
            "Cell firstCell(Place p) {" +
            problem.firstCell + "}\n__device__ Cell newCell(Place p) {" +
            problem.newCell + "}\ndouble cellValue(Cell cell) {" +
            problem.cellValue + "}\n");
}

std::string machineOf(int gpus) {
    std::string machine = "gpus=T4";
    for (int k = 1; k < gpus; k++) {
        machine += ",T4";
    }
    return machine;
}

bool passed(const Outcome& outcome) {
    return outcome.code == 0 && outcome.has("\nPASS: on both grids") &&
           !outcome.has("simulator: ");
}

Picture pictureIn(const Outcome& outcome) {
    Picture rows;
    std::istringstream lines(outcome.text);
    for (std::string line; std::getline(lines, line);) {
        if (line.size() == 66 && line[0] == '|') {
            rows.push_back(line.substr(1, 64));
        }
    }
    return rows;
}

Picture blankPicture() {
    return {20, std::string(64, ' ')};
}

// The time on one GPU, the time of the split, and the speed-up.
std::vector<double> rowOf(const Outcome& outcome, const std::string& label) {
    std::istringstream words(
        outcome.text.substr(outcome.text.find(label) + label.size()));
    std::vector<double> row(3);
    CHECK(bool(words >> row[0] >> row[1] >> row[2]));
    return row;
}

// The variable EDIT chooses a mistake by its number, so one build has them all.
std::string ifEdit(int number) {
    return "if (atoi(getenv(\"EDIT\")) == " + std::to_string(number) + ") ";
}

// With no GPU, a good name gets as far as the first CUDA call.
void checkImageNames(const Built& starter) {
    const std::string folder = starter.scratch.path + "/";
    const auto saveAs = [&](const char* name, const char* machine) {
        return runStrictly(machine, "9 1 " + quoted(folder + name),
                           starter.program);
    };
    for (const char* name : {"a.png", "pgm", "a.pgm.txt", "lesson.cu"}) {
        const Outcome outcome = saveAs(name, "gpus=none");
        CHECK(outcome.code == 2 && outcome.has("must end in .pgm"));
    }
    const Outcome lost = saveAs("absent/a.pgm", "gpus=none");
    CHECK(lost.code == 2 && lost.has("a.pgm cannot be written: No such file"));

    std::ofstream(folder + "a.pgm") << "earlier";
    CHECK(saveAs("a.pgm", "gpus=none").code == 3);
    CHECK(readFile(folder + "a.pgm") == "earlier");

    CHECK(symlink("/dev/full", (folder + "full.pgm").c_str()) == 0);
    const Outcome full = saveAs("full.pgm", "");
    CHECK(full.code == 3 && full.has("No space left") && !full.has("PASS"));
}

// The image that the problem `stirred` must give, worked out without shards.
std::string stirredImage(int side, int rounds) {
    std::vector<int> cells(size_t(side) * side);
    std::iota(cells.begin(), cells.end(), 0);
    for (int round = 1; round <= rounds; round++) {
        const std::vector<int> old = cells;
        for (int y = 0; y < side; y++) {
            for (int x = 0; x < side; x++) {
                const auto at = [&](int dx, int dy) {
                    return old[(y + dy + 9 * side) % side * side +
                               (x + dx + 9 * side) % side];
                };
                cells[y * side + x] =
                    (3 * at(-13, -3) + at(2, 3) + round * (x + y)) % 251;
            }
        }
    }
    const auto [least, most] = std::minmax_element(cells.begin(), cells.end());
    std::string image =
        "P5\n" + std::to_string(side) + " " + std::to_string(side) + "\n255\n";
    for (const int cell : cells) {
        image += char(lround(255 * (double(cell - *least) / (*most - *least))));
    }
    return image;
}

const char* const kLife = R"(int around = -old(p, 0, 0);
    for (int k = 0; k < 9; k++) around += old(p, k % 3 - 1, k / 3 - 1);
    return around == 3 || (around == 2 && old(p, 0, 0));)";

}  // namespace

TEST(itIsPlain) {
    const std::string source = starterWith({});
    for (const char* banned : {"](", "template", "std::function",
                               "std::optional", "try {", "#include \""}) {
        context() = banned;
        CHECK(source.find(banned) == std::string::npos);
    }
}

// Simulated times repeat exactly, so one run gives the median on any host.
TEST(itDrawsThePlateAndASecondGpuPays) {
    const Built starter(starterWith({{"kRuns = 5", "kRuns = 1"}}), "-O2");
    const Outcome outcome =
        runStrictly("like=kaggle timing=gpu", "4e6 20", starter.program);
    CHECK(passed(outcome) && outcome.has("2000 by 2000, after 20 round"));
    CHECK(outcome.has("The least value is 0, and the greatest is 100."));
    const std::vector<double> all = rowOf(outcome, "\nwith copies"),
                              rounds = rowOf(outcome, "\nrounds only");
    CHECK(rounds[2] >= 1.7 && all[2] < rounds[2] && all[1] > rounds[1]);
    CHECK_NEAR(all[2], all[0] / all[1], 0.006);

    const std::string readme = readFile(kRoot + "/README.md");
    const Picture picture = pictureIn(outcome);
    CHECK(picture.size() == 20 && picture[0] == std::string(64, '@'));
    for (int y = 0; y < 8; y++) {
        CHECK(readme.find("\n|" + picture[y] + "|\n") != std::string::npos);
    }
}

TEST(itRunsOnEveryMachineAndAtEverySize) {
    const Built starter(starterWith({smallRounds(12), kFourRowsEach}), "-O1");
    const auto runOn = [&](const std::string& machine, const char* words) {
        return runStrictly(machine, words, starter.program);
    };
    for (int gpus = 1; gpus <= 8; gpus++) {
        const char* peer = gpus % 2 == 0 ? " peer=yes" : " peer=no";
        for (const char* words : {"1", "4 1", "9 3", "1.7e4 2"}) {
            const Outcome outcome = runOn(machineOf(gpus) + peer, words);
            CHECK(passed(outcome));
            CHECK(outcome.has("nothing about scaling") ==
                  (gpus == 1 || words == std::string("1")));
        }
    }
    for (const char* bad : {"0", "-5", "2.5", "1,000", "nan", "1e9", "''",
                            "9 0", "9 1.5", "9 1e7", "9 x", "9 9 a.pgm 9"}) {
        const Outcome outcome = runOn("gpus=none", bad);
        CHECK(outcome.code == 2 && outcome.has("For example: ./starter"));
    }
    checkImageNames(starter);
    for (const char* machine : {"gpus=none", "free=1,1", "fail=launch:719:9"}) {
        const Outcome outcome = runOn(machine, "2e5");
        CHECK(outcome.code == 3 && outcome.has("FAIL: line "));
    }
}

TEST(mistakesInTheSplitAreCaught) {
    const std::string wait =
        "CUDA_CHECK(cudaStreamWaitEvent(s.stream, owner.done));";
    const std::string up =
        "fetchHalo(upper, lower, upper.firstRow + upper.rows);";
    const std::string down = "fetchHalo(lower, upper, lower.firstRow - kHalo);";
    const std::string check = "requireSame(answer.grid, whole, parts);";
    const Built mutant(
        starterWith(
            {smallRounds(30),
             {wait, ifEdit(0) + "{} else " + wait},
             {up, ifEdit(1) + "{} else " + ifEdit(2) + "{} else " + up},
             {down, ifEdit(2) + "{} else " + down},
             {"owner, ownersY)",
              "owner, ownersY - (atoi(getenv(\"EDIT\")) == 3 && "
              "y < s.firstRow))"},
             {check,
              ifEdit(4) + "if (runs > 1) whole.cells[95] = 1e-30F;" + check}}),
        "-O1");
    const auto with = [&](int edit, const char* machine = "") {
        return runStrictly(machine, "100", mutant.program,
                           "EDIT=" + std::to_string(edit));
    };
    CHECK(with(0).code == 4 && with(0).has("a wait is missing"));
    // Without its fetch, the upper shard overwrites what the lower one reads.
    CHECK(with(1, "strict=no").has("a wait is missing"));
    CHECK(with(2).code == 4 && with(2).has("rule M1"));

    const char* const differs = "FAIL: the first cell that differs is in ";
    for (const Outcome& outcome : {with(2, "strict=no"), with(3)}) {
        CHECK(outcome.code == 1 && outcome.has(differs) && !outcome.has("@"));
    }
    const Outcome large = with(4);
    CHECK(large.code == 1 && !large.has("speed-up"));
    CHECK(large.has(differs + std::string("column 5, row 9, in shard 1\n")));
    CHECK(passed(with(5)));
}

// A glider moves one cell down and one to the right in four rounds. The cells
// on the two edges would live on if a row's end met the next row's start.
TEST(aGliderCrossesTheSeam) {
    const Problem life = {"using Cell = int;", 1,
                          R"(const int x = p.x - 5, y = p.y - 2;
           return (x == 1 && y == 0) || (x == 2 && y == 1) ||
                  (x >= 0 && x <= 2 && y == 2) ||
                  (p.x == 0 && (p.y == 17 || p.y == 18)) ||
                  (p.x == 63 && (p.y == 16 || p.y == 17));)",
                          kLife};
    const Built built(starterFor(life, 44), "-O1");
    Picture expected = blankPicture();
    expected[13].replace(16, 3, " @ ");
    expected[14].replace(16, 3, "  @");
    expected[15].replace(16, 3, "@@@");
    for (const int gpus : {1, 2, 8}) {
        const Outcome outcome =
            runStrictly(machineOf(gpus), "900", built.program);
        CHECK(passed(outcome) && pictureIn(outcome) == expected);
    }
}

// It begins in the bottom right corner. With three GPUs, the first shard and
// the last meet only across the edge, so no other wait can cover that one.
TEST(aGliderCrossesBothEdgesOfAGridThatWraps) {
    const Problem life = {"using Cell = int;",
                          1,
                          R"(const int x = p.x - 60, y = p.y - 16;
           return (x == 1 && y == 0) || (x == 2 && y == 1) ||
                  (x >= 0 && x <= 2 && y == 2);)",
                          kLife,
                          "return cell;",
                          true};
    const std::string wait =
        "CUDA_CHECK(cudaStreamWaitEvent(s.stream, owner.done));";
    const Built built(
        edited({{wait, "if (!getenv(\"NO_WAIT\") || y == ownersY) " + wait}},
               starterFor(life, 24)));
    Picture expected = blankPicture();
    expected[2].replace(2, 3, " @ ");
    expected[3].replace(2, 3, "  @");
    expected[4].replace(2, 3, "@@@");
    for (const int gpus : {1, 2, 3, 8}) {
        const Outcome outcome =
            runStrictly(machineOf(gpus), "9 2", built.program);
        CHECK(passed(outcome) && pictureIn(outcome) == expected);
    }
    const Outcome unwaited =
        runStrictly(machineOf(3), "9 2", built.program, "NO_WAIT=1");
    CHECK(unwaited.code == 4 && unwaited.has("a wait is missing"));
}

// The least grid is as tall as its halo, and has one shard.
TEST(aThickHaloWrapsAndTheImageShowsEveryRound) {
    const Problem stirred = {"using Cell = int;",
                             3,
                             "return p.y * p.width + p.x + p.round;",
                             R"(return (3 * old(p, -13, -3) + old(p, 2, 3) +
                                 p.round * (p.x + p.y)) % 251;)",
                             "return cell;",
                             true};
    const Built built(edited({kFourRowsEach}, starterFor(stirred, 1)));
    const std::string image = built.scratch.path + "/a.pgm";
    for (int gpus = 1; gpus <= 8; gpus++) {
        for (const int side : {1, 7, 29}) {
            CHECK(passed(
                runStrictly(machineOf(gpus),
                            std::to_string(side * side) + " 4 " + quoted(image),
                            built.program)));
            CHECK(readFile(image) == stirredImage(std::max(side, 3), 4));
        }
    }
}

// A cell stays lit if it wins two tosses, which one in four should.
TEST(randomNumbersDifferFromCellToCellAndFromRoundToRound) {
    const Problem tosses = {"using Cell = int;", 0,
                            "return randomAt(p) < 0.5F;",
                            "return old(p, 0, 0) && randomAt(p) < 0.5F;"};
    const Built built(starterFor(tosses, 1));
    const Outcome outcome = runStrictly("", "9 1", built.program);
    const Picture picture = pictureIn(outcome);
    CHECK(passed(outcome));
    CHECK(std::set(picture.begin(), picture.end()).size() == 20);
    const auto lit = std::count(outcome.text.begin(), outcome.text.end(), '@');
    CHECK_NEAR(double(lit), 64 * 20 / 4.0, 50);
}

TEST(cellsThatNeedNoOtherRowNeedNoHalo) {
    const Problem lines = {"using Cell = float;", 0, "return 0;",
                           "return p.x == p.y ? 1 / old(p, 0, 0) : "
                           "float(p.x == p.width - 1);"};
    const Built built(starterFor(lines, 1));
    const Outcome outcome = runStrictly("", "9 1", built.program);
    Picture expected = blankPicture();
    for (size_t y = 0; y < expected.size(); y++) {
        expected[y][y] = '?';
        expected[y][63] = '@';
    }
    CHECK(passed(outcome) && pictureIn(outcome) == expected);
    CHECK(outcome.has("warning: 20 values overflowed") &&
          outcome.has("warning: 3 values overflowed"));
}

// Only the large grid looks too far, and only if it is 7 cells wide.
TEST(aThickHaloWorksAndLookingPastItStops) {
    const Problem falling = {"using Cell = int;", 3, "return p.y == 1;",
                             "return old(p, 0, p.width == 7 ? -4 : -3);"};
    const Built built(starterFor(falling, 5));
    Picture expected = blankPicture();
    expected[16] = std::string(64, '@');
    for (const char* cells : {"4", "100"}) {
        const Outcome outcome = runStrictly(machineOf(8), cells, built.program);
        CHECK(passed(outcome) && pictureIn(outcome) == expected);
    }
    const Outcome far = runStrictly("", "49", built.program);
    CHECK(far.code == 3 && far.has("so raise kHalo") && !far.has("PASS"));
    CHECK(far.has("set kWraps"));
}

// Each shard leaves other bytes in the padding. The picture shows only `shown`.
TEST(aStructIsComparedByItsMembersAndNotByItsPadding) {
#if __GNUC__ < 11
    skip("this compiler cannot clear padding");
#endif
    const Problem padded = {"struct Cell { char shown; double hidden; };", 1,
                            "return {1, 2};",
                            R"(Cell cell;
           memset(&cell, int(blockIdx.y), sizeof cell);
           cell.shown = old(p, 0, -1).shown;
           cell.hidden = p.width == 4 ? blockIdx.y : p.y;
           return cell;)",
                            "return cell.shown;"};
    const Built built(starterFor(padded, 2));
    CHECK(passed(runStrictly("", "100", built.program)));
    const Outcome outcome = runStrictly("", "16", built.program);
    CHECK(outcome.code == 1 && outcome.has("column 0, row 2, in shard 1"));
}
