package dev.mailroom.cli;

import dev.mailroom.config.internal.Wiring;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "console", description = "Serves the web console on loopback, and prints its link.")
final class ConsoleCommand extends Subcommand implements Callable<Integer> {
  @Mixin ConsoleServing serving = new ConsoleServing();

  @Override
  public Integer call() throws InterruptedException {
    try (Wiring wiring = connect(config())) {
      serving.serve(new ConfigDeployment(wiring), out(), err());
    }
    return 0;
  }
}
