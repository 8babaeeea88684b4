// Answers between the markers, and whole rewrites of createShards.
#include "built.h"
#include "source_text.h"
#include "transcript.h"

namespace {

const char* const kMachines[] = {"gpus=T4", "gpus=T4,T4", "gpus=T4,T4,T4,T4"};

const char* const kNotice = "note: this run used the worked answer";

const std::string kRest = "count[1] = n - count[0]; begin[1] = count[0];";

// A build whose createShards is the one of these that REWRITE names, by number.
std::string withRewrites(const std::vector<std::string>& functions) {
    std::string all, table;
    for (size_t k = 0; k < functions.size(); k++) {
        const std::string space = "rewrite" + std::to_string(k);
        all += "namespace " + space + " {\n" + functions[k] + "}\n";
        table += space + "::createShards,";
    }
    all += "std::vector<Shard> createShards(size_t n, const std::vector<int>& "
           "devices, std::optional<double> weight) {\n"
           "decltype(&rewrite0::createShards) table[] = {" +
           table +
           "};\nreturn table[atoi(getenv(\"REWRITE\"))](n, devices, "
           "weight);\n}\n";
    return edited({{createShardsIn(lessonSource()), all}});
}

std::string rewrite(const std::string& body) {
    return "std::vector<Shard> createShards(size_t n, const std::vector<int>& "
           "devices, std::optional<double> weight) {\n" +
           body + "\n}\n";
}

// Every count is rounded to a multiple, up or down, and the last takes the
// rest.
std::string rounded(const std::string& multiple, const std::string& push) {
    return rewrite(R"(
        std::vector<Shard> shards;
        size_t begin = 0, left = devices.size();
        for (const int device : devices) {
            size_t count = weight && shards.empty() ? size_t(*weight * n)
                                                    : (n - begin) / left;
            count = (count + )" +
                   push + ") / " + multiple + " * " + multiple + R"(;
            count = --left == 0 ? n - begin : std::min(count, n - begin);
            shards.push_back(Shard{device, begin, count});
            begin += count;
        }
        return shards;)");
}

std::string shippedWith(const Edit& edit) {
    return edited({edit}, createShardsIn(lessonSource()));
}

Transcript tryRewrite(const Built& built, int number, const char* machine,
                      const std::string& arguments) {
    return run(machine, arguments, built.program,
               "REWRITE=" + std::to_string(number));
}

}  // namespace

TEST(rightAnswersPassOnOneCardTwoAndFour) {
    const Built built(
        withRewrites(
            {createShardsIn(
                 withAnswer(readFile(kRoot + "/tests/c_library_answer.txt"))),
             createShardsIn(withAnswer("count[0] = std::ceil(w * n);" + kRest)),
             createShardsIn(withAnswer("count[1] = (1 - w) * n; count[0] = n - "
                                       "count[1]; begin[0] = count[1];")),
             rounded("4096", "0"), rounded("4096", "4095"),
             rounded("1000", "500")}),
        "-O1");
    for (int number = 0; number < 6; number++) {
        for (const char* machine : kMachines) {
            CHECK(tryRewrite(built, number, machine, "sweep --n 5001").code ==
                  0);
            for (const std::string n : {"1", "4097", "16389", "100003"}) {
                for (const char* weight : {"", " --weight 0.37"}) {
                    CHECK(tryRewrite(built, number, machine,
                                     "reduce --n " + n + weight)
                              .code == 0);
                }
            }
        }
    }
    const Transcript own = tryRewrite(built, 0, "", "--n 1001 --weight 0.6");
    CHECK(own.code == 0 && !own.has("worked answer"));
    CHECK(tryRewrite(built, 3, "", "--n 100003").says("| uneven shares |"));
}

TEST(aRunSaysIfItUsedTheWorkedAnswer) {
    for (const char* arguments :
         {"sweep --n 500", "reuse --n 9 --weight 0.6"}) {
        const Transcript t = pass("", arguments, kFast);
        CHECK(t.lines[t.lines.size() - 2].rfind(kNotice, 0) == 0);
        CHECK(t.result().substr(t.result().rfind('|')) == "| worked answer");
    }
    CHECK(!pass("", "reuse --n 9", kFast).has("worked answer"));

    // The rows are often copied without the last lines.
    const Transcript sweep = pass("gpus=T4", "sweep --n 500", kFast);
    CHECK(sweep.find(kNotice) == sweep.find("Rows to hand in") + 1);
}

TEST(anEmptyAnswerSaysThatTheWeightWasIgnored) {
    const Built built(withAnswer(""));
    for (const char* machine : kMachines) {
        CHECK(run(machine, "reduce --n 1001", built.program).code == 0);
        for (const char* arguments : {"sweep", "--weight 0.5", "--weight 0",
                                      "reduce --n 9 --weight 0.3"}) {
            const Transcript t = run(machine, arguments, built.program);
            CHECK(t.code == 1 && t.result().find("the weight was ignored") !=
                                     std::string::npos);
        }
    }
}

TEST(wrongRewritesAreRefusedByName) {
    const std::string guard = "!weight.has_value() || devices.size() == 1";
    const std::string plain = "return equalShards(0, n, devices);";
    struct Wrong {
        std::string function;
        const char* arguments;
        std::vector<std::string> says;
    };
    const std::vector<Wrong> wrongs = {
        // An empty optional that is read all the same usually gives 0.
        {edited({{"*weight;", "weight.value_or(0);"}},
                shippedWith({guard, "devices.size() == 1"})),
         "sweep --n 1001",
         {"and no weight", "createShards left a shard idle"}},
        {edited({{"*weight;", "weight.value();"}},
                shippedWith({guard, "devices.size() == 1"})),
         "sweep --n 1001",
         {"createShards threw an exception (bad optional access)"}},
        {shippedWith({plain, "return equalShards(0, n - 1, devices);"}),
         "--n 1e11",
         {"createShards left a gap.", "the last should end at n"}},
        {rewrite("throw 1;"), "--n 9", {"createShards threw an exception."}},
        {shippedWith({plain, "return equalShards(0, n, {0, 1});"}),
         "sweep --n 1001",
         {"devices 0 and no weight", "one shard, in order"}},
        {shippedWith({plain, "return equalShards(1, n - 1, devices);"}),
         "sweep --n 1001",
         {"and no weight",
          "gap: 1 wrong, first at index 0: it was never written"}},
    };
    std::vector<std::string> functions;
    functions.reserve(wrongs.size());
    for (const Wrong& wrong : wrongs) {
        functions.push_back(wrong.function);
    }
    const Built built(withRewrites(functions));
    for (size_t k = 0; k < wrongs.size(); k++) {
        const Transcript t = tryRewrite(built, int(k), "", wrongs[k].arguments);
        CHECK(t.code == 1);
        for (const std::string& words : wrongs[k].says) {
            verify(t.says(words), "it says " + words, __FILE__, __LINE__);
        }
    }
}
