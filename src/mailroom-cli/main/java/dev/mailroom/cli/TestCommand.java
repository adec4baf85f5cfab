package dev.mailroom.cli;

import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.TestCase;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

@Command(name = "test", description = "Runs route tests on an in-memory store.")
final class TestCommand extends Subcommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "FILE",
      description = "Files of tests (default: mailroom.test.yaml, beside the config).")
  List<Path> files = new ArrayList<>();

  @Override
  public Integer call() {
    Config config = config();
    List<Path> chosen =
        files.isEmpty() ? List.of(configFile().resolveSibling("mailroom.test.yaml")) : files;
    List<TestCase> tests =
        chosen.stream().flatMap(file -> TestCase.read(file, config).stream()).toList();
    int failed = 0;
    for (TestCase test : tests) {
      List<String> differences = new TestRun(config, test).differences();
      String failure = "FAIL  " + test.name() + " (" + test.location() + ")";
      out().println(differences.isEmpty() ? "ok    " + test.name() : failure);
      differences.forEach(line -> out().println("        " + line));
      failed += differences.isEmpty() ? 0 : 1;
    }
    out().println((tests.size() - failed) + " passed, " + failed + " failed");
    return failed == 0 ? ExitCode.OK : ExitCode.SOFTWARE;
  }
}
