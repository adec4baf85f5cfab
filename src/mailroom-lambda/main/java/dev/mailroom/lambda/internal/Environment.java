package dev.mailroom.lambda.internal;

import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.Wiring;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The variables that tell the bundled handlers what to run. */
public final class Environment {
  public static final String CONFIG = "MAILROOM_CONFIG";
  public static final String WORKER = "MAILROOM_WORKER";

  private Environment() {}

  /**
   * Reads the config file, whose path is relative to the jar's root, and makes the AWS clients
   * early so that a SnapStart snapshot holds them.
   */
  public static Wiring load() {
    Path root = Path.of(variable("LAMBDA_TASK_ROOT").orElse(""));
    Wiring wiring = Wiring.load(root.resolve(variable(CONFIG).orElse("config/mailroom.yaml")));
    wiring.makeClients();
    return wiring;
  }

  /** Returns the worker that the variable names, or else the config's only worker. */
  public static String worker(Wiring wiring) {
    List<String> names = wiring.config().workerNames();
    Optional<String> named = variable(WORKER);
    if (named.isEmpty() && names.size() != 1) {
      throw new ConfigException("set " + WORKER + " to one of the config's workers: " + names);
    }
    return named.orElseGet(() -> names.get(0));
  }

  private static Optional<String> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
  }
}
