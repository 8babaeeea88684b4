// Runs code or a command in a child process, and collects what it printed.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>

struct Outcome {
    int code;          // the exit code, or 128 plus the signal
    std::string text;  // standard output and standard error, through one pipe

    bool has(const std::string& part) const {
        return text.find(part) != std::string::npos;
    }
};

inline int exitCodeOf(int status) {
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

// A child that hangs is killed by SIGALRM.
inline Outcome inChild(const std::function<void()>& body) {
    int ends[2];
    std::fflush(nullptr);
    if (pipe(ends) != 0) {
        std::abort();
    }
    const pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        close(ends[0]);
        close(ends[1]);
        alarm(600);
        body();
        std::exit(0);
    }
    close(ends[1]);
    std::string text;
    char buffer[4096];
    for (ssize_t got = 0; (got = read(ends[0], buffer, sizeof buffer)) > 0;) {
        text.append(buffer, size_t(got));
    }
    close(ends[0]);
    int status = 0;
    waitpid(child, &status, 0);
    return {exitCodeOf(status), text};
}

inline Outcome shell(const std::string& command) {
    return inChild([&] {
        execlp("bash", "bash", "-c", command.c_str(), nullptr);
        std::_Exit(127);
    });
}

inline std::string quoted(const std::string& word) {
    std::string result = "'";
    for (const char c : word) {
        result += c == '\'' ? "'\\''" : std::string(1, c);
    }
    return result + "'";
}
