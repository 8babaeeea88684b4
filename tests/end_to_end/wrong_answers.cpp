// Wrong answers to the exercise, and what each is told.
#include "built.h"
#include "source_text.h"
#include "transcript.h"

namespace {

struct WrongAnswer {
    std::string lines;
    const char *fault, *advice;
};

const std::string kFirst = "count[0] = w * n;";
const std::string kSecond = "count[1] = n - count[0];";
const std::string kBegin = "begin[1] = count[0];";

const WrongAnswer kWrongAnswers[] = {
    {"", "is unfinished", "set count[0], count[1] and begin[1]"},
    {"count[0] = (size_t)w * n;" + kSecond + kBegin, "nothing at weight 0.25",
     "Multiply before you convert"},
    {"count[0] = (size_t)w * n; count[1] = (size_t)(1 - w) * n;" + kBegin,
     "nothing at weight 0.25", "Multiply before you convert"},
    {"count[0] = n / 2;" + kSecond + kBegin, "as much at weight 0.75",
     "must grow with w"},
    {"count[1] = (1 - w) * n; begin[1] = w * n;", "as much at weight 0.75",
     "count[0] must grow with w"},
    {"count[0] = (1 - w) * n;" + kSecond + kBegin, "missed the weight",
     "The shares are swapped"},
    {"count[0] = w * n / 100;" + kSecond + kBegin, "missed the weight",
     "w is a fraction from 0 to 1"},
    {kFirst + kBegin, "left a shard idle", "count[1] must be all that"},
    {kFirst + "count[1] = (1 - w) * n;" + kBegin, "it was never written",
     "The counts must add up to n, but these add up to"},
    {"count[0] = round(w * n); count[1] = round((1 - w) * n);" + kBegin,
     "ran past the end", "The counts must add up to n"},
    {kSecond + kFirst + kBegin, "ran past the end",
     "exactly what count[0] leaves"},
    {kFirst + kSecond, "overlap at indices 0 to", "look at begin[1]"},
    {kFirst + kSecond + "begin[1] = count[0] + 1;", "ran past the end",
     "look at begin[1]"},
    {"count[0] = float(w) * n;" + kSecond + kBegin, "ran past the end",
     "If you use a float, use a double"},
    {"count[0] = w * n + 1;" + kSecond + kBegin, "ran past the end",
     "count[0] is 100004, but it must never be more than n"},
    {"if (w > 0 && w < 1) {" + kFirst + kSecond + kBegin + "}",
     "left a shard idle", "for every w, even 0 and 1"},
    {"count[0] = std::clamp(w, 0.01, 0.99) * n;" + kSecond + kBegin,
     "missed the weight", "even 0 and 1, where a shard is allowed to be empty"},
    {"begin[0] = 1;" + kFirst + kSecond + kBegin, "overlap at indices",
     "look at begin[0]"},
    {kFirst + "count[1] = n - count[0] + 1;" + kBegin,
     "ran past the end, in shard 1", "The counts must add up to n"},
    {kFirst + "count[1] = 1 - count[0];" + kBegin,
     "ran past the end, in shard 1", "count[1] came out as -"},
    {"assert(w > 0);" + kFirst + kSecond + kBegin,
     "crashed or failed an assert, with w = 0 and n = 100003", "`w > 0'"},
    {kFirst + kSecond + kBegin + "if (count[1] == 0) *(volatile int*)8 = 0;",
     "crashed or failed an assert, with w = 1 and n = 100003", "every w"},
    {"struct Deep { static size_t of(size_t k) { return 1 + of(k + 1); } };"
     "count[0] = Deep::of(0);",
     "with w = 0.25 and n = 16777827", "every w"},
};

// The source, with the wrong answer that the variable ANSWER names by number.
std::string withWrongAnswers() {
    std::string lines;
    for (size_t k = 0; k < std::size(kWrongAnswers); k++) {
        lines += "if (atoi(getenv(\"ANSWER\")) == " + std::to_string(k) +
                 ") {" + kWrongAnswers[k].lines + "}\n";
    }
    return withAnswer(lines);
}

void checkEachIsTold(const Built& built,
                     const std::vector<std::string>& commands) {
    for (size_t k = 0; k < std::size(kWrongAnswers); k++) {
        for (const std::string& arguments : commands) {
            const Outcome outcome = runStrictly(
                k % 2 == 0 ? "like=kaggle" : "like=colab", arguments,
                built.program, "ANSWER=" + std::to_string(k));
            CHECK(outcome.code == 1 && !outcome.has("Time (ms)"));
            CHECK(outcome.has(kWrongAnswers[k].fault) &&
                  outcome.has(kWrongAnswers[k].advice));
            CHECK(!outcome.has("round"));  // which would be a guess
        }
    }
}

}  // namespace

TEST(theWholeFileFailsEachAtAnEvenNAndAnOddOne) {
    checkEachIsTold(Built(withWrongAnswers()),
                    {"sweep --n 1e4", "sweep --n 1001", "--n 10 --weight 0.6"});
}

TEST(soDoesPartOneAlone) {
    checkEachIsTold(Built(firstPart(withWrongAnswers())),
                    {"--n 1e4 --weight 0.5", "--n 1001 --weight 0.6"});
}
