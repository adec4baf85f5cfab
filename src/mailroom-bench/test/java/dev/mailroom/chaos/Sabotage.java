package dev.mailroom.chaos;

import dev.mailroom.config.internal.Wiring;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Mark;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Runs the workers on a store with one rule taken out, to show that the checker notices. */
public enum Sabotage {
  NO_MARKS,
  ACKNOWLEDGE_BEFORE_COMMIT;

  public static void main(String[] args) {
    InboxStore real = MongoStore.connect(System.getenv("STORE"));
    Sabotage sabotage = valueOf(args[0]);
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          try {
            return method.getName().equals("commit")
                ? sabotage.commit(real, (Commit) arguments[0])
                : method.invoke(real, arguments);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    InboxStore broken =
        (InboxStore)
            Proxy.newProxyInstance(
                InboxStore.class.getClassLoader(), new Class<?>[] {InboxStore.class}, handler);
    Wiring.load(Path.of("mailroom.yaml")).useStore(broken).topology().start();
  }

  private InboxStore.Outcome commit(InboxStore real, Commit commit) {
    if (this == NO_MARKS) {
      return real.commit(
          new Commit(
              new Mark("", "", UUID.randomUUID().toString()),
              commit.reads(),
              commit.writes(),
              commit.publications()));
    }
    CompletableFuture.delayedExecutor(
            commit.mark().id().hashCode() % 2 == 0 ? 0 : 60, TimeUnit.SECONDS)
        .execute(() -> real.commit(commit));
    return InboxStore.Outcome.APPLIED;
  }
}
