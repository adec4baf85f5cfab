package dev.mailroom.cli;

import dev.mailroom.console.internal.Console;
import dev.mailroom.console.internal.ConsoleOptions;
import dev.mailroom.console.internal.http.LoopbackServer;
import dev.mailroom.operations.internal.Deployment;
import java.io.IOException;
import java.io.PrintWriter;
import picocli.CommandLine.Option;

/** The options with which a command serves the web console. */
final class ConsoleServing {
  @Option(
      names = "--port",
      paramLabel = "PORT",
      converter = Port.class,
      description = "The console's port on 127.0.0.1 (default: any free one).")
  int port;

  @Option(names = "--read-only", description = "Refuse every action.")
  boolean readOnly;

  @Option(
      names = "--hide-bodies",
      description = "Hide bodies, and the attributes, keys and errors that can quote them.")
  boolean hideBodies;

  boolean isAnyGiven() {
    return port != 0 || readOnly || hideBodies;
  }

  /** Prints the link, and serves the console until SIGTERM or Ctrl-C. */
  void serve(Deployment deployment, PrintWriter out, PrintWriter err) throws InterruptedException {
    try (StopSignal signal = new StopSignal();
        Console console = new Console(deployment, new ConsoleOptions(readOnly, hideBodies));
        LoopbackServer server = new LoopbackServer(port, console::handle)) {
      console.startSampling();
      err.println("Open this link, and keep it to yourself. Ctrl-C stops the console.");
      out.println(server.link());
      signal.received.await();
    } catch (IOException e) {
      throw new CommandFailed("cannot listen on port " + port + "; choose another with --port");
    }
  }
}
