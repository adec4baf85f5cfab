package dev.mailroom.chaos;

import dev.mailroom.config.internal.Wiring;
import dev.mailroom.dynamodb.DynamoStore;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.postgres.PostgresStore;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Mark;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Runs a replica on a store that breaks three rules, to show that the checker notices each. The
 * store drops the commits of the first key, keeps no marks, and does not check what was read.
 */
public record Sabotage(InboxStore real) implements InvocationHandler {
  static final int LOST_MESSAGES = Workload.PER_KEY;

  public static void main(String[] args) {
    InboxStore real = open(System.getenv("STORE"));
    Object broken =
        Proxy.newProxyInstance(
            Sabotage.class.getClassLoader(), real.getClass().getInterfaces(), new Sabotage(real));
    Wiring.load(Path.of(args[0])).useStore((InboxStore) broken).topology().start();
    System.err.println("running tally");
  }

  /** Returns the words of the guarantees that the checker should have found broken, and did not. */
  static List<String> missed(Plan plan, List<String> violations) {
    // Own code checks its reads itself.
    List<String> broken =
        plan.hasTargets() ? List.of("lost", "repeated", "reads") : List.of("lost", "repeated");
    return broken.stream()
        .filter(word -> violations.stream().noneMatch(one -> one.startsWith(word + ":")))
        .toList();
  }

  private static InboxStore open(String address) {
    if (address.startsWith("jdbc:")) {
      return PostgresStore.connect(address);
    }
    return address.startsWith("mongodb:") ? MongoStore.connect(address) : DynamoStore.open(address);
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    if (method.getName().equals("unwrap") && ((Class<?>) arguments[0]).isInstance(proxy)) {
      return Optional.of(proxy);
    }
    if (method.getName().equals("inbox")) {
      return InvocationHandler.invokeDefault(proxy, method, arguments);
    }
    if (method.getName().equals("begin") && arguments[0] instanceof Mark mark) {
      if (isLost(mark)) {
        return Optional.empty();
      }
      arguments[0] = Mark.random();
    } else if (method.getName().equals("commit") && arguments[0] instanceof Commit commit) {
      if (isLost(commit.mark())) {
        return InboxStore.Outcome.APPLIED;
      }
      arguments[0] = new Commit(Mark.random(), Map.of(), commit.writes(), commit.publications());
    }
    try {
      return method.invoke(real, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  private static boolean isLost(Mark mark) {
    return Integer.parseInt(mark.id()) < LOST_MESSAGES;
  }
}
