package dev.mailroom.cli;

import dev.mailroom.cli.internal.demo.SampleShop;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "demo", description = "Runs the shift-booking example on embedded services.")
final class DemoCommand extends Subcommand implements Callable<Integer> {

  @Option(names = "--console", description = "Open the web console on a sample incident instead.")
  boolean console;

  @Mixin ConsoleServing serving = new ConsoleServing();

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (console) {
      openConsole();
    } else if (serving.isAnyGiven()) {
      throw usageError("--port, --read-only and --hide-bodies need --console");
    } else {
      new ShiftsDemo(out()).run();
    }
    return ExitCode.OK;
  }

  private void openConsole() throws InterruptedException {
    try (SampleShop shop = new SampleShop()) {
      shop.open();
      err().println("A shop in memory has had an incident. Search its failures for order 1234,");
      err().println("and correct the typo in its count. A redrive clears the other failures.");
      serving.serve(shop, out(), err());
    }
  }
}
