package dev.mailroom.cli;

import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.operations.internal.Progress;
import java.io.PrintWriter;
import java.nio.file.Path;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Gives a command its output streams and the config file that {@code --config} names. */
abstract class Subcommand {
  @Spec CommandSpec spec;

  PrintWriter out() {
    return spec.commandLine().getOut();
  }

  PrintWriter err() {
    return spec.commandLine().getErr();
  }

  /** Returns an error that prints the message and the usage, and exits with status 2. */
  ParameterException usageError(String message) {
    return new ParameterException(spec.commandLine(), message);
  }

  /** Returns a progress that prints lines such as "deleted 500 so far". */
  Progress progress(String verb) {
    return new Progress(new ProgressPrinter(err(), verb));
  }

  Path configFile() {
    return ((Main) spec.root().userObject()).configFile;
  }

  Config config() {
    return Config.read(configFile(), System.getenv());
  }

  /** Wires the real store and queues. It refuses if the user has asked for local ones. */
  Wiring connect(Config config) {
    if (Wiring.isLocal()) {
      throw new ConfigException(
          "MAILROOM_LOCAL is set, and this command works only on the real store and queues; unset it");
    }
    return Wiring.of(config);
  }
}
