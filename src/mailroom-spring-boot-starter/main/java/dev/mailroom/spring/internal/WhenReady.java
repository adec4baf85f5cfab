package dev.mailroom.spring.internal;

import dev.mailroom.internal.Daemons;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;

/**
 * Work that is checked while the context starts, and begins once the application is ready. A test
 * context that was paused starts it again.
 */
public abstract class WhenReady
    implements SmartLifecycle, ApplicationListener<ApplicationReadyEvent> {
  private final ApplicationContext context;
  private volatile boolean running;
  private boolean ready;

  protected WhenReady(ApplicationContext context) {
    this.context = context;
  }

  /** Throws {@link StartRefused} if the work could not run. */
  protected abstract void prepare();

  protected abstract void begin();

  /** Ends the work, which may not have begun, and waits for that. */
  protected abstract void end();

  @Override
  public final synchronized void start() {
    prepare();
    running = true;
    if (ready) {
      begin();
    }
  }

  @Override
  public final synchronized void onApplicationEvent(ApplicationReadyEvent event) {
    // The events of a child context arrive here too.
    if (!ready && event.getApplicationContext().equals(context)) {
      ready = true;
      if (running) {
        begin();
      }
    }
  }

  @Override
  public final synchronized void stop() {
    running = false;
    end();
  }

  /** Stops beside the other beans of its phase, such as the web server. */
  @Override
  public final void stop(Runnable stopped) {
    Daemons.named("stop")
        .execute(
            () -> {
              try {
                stop();
              } finally {
                stopped.run();
              }
            });
  }

  @Override
  public final boolean isRunning() {
    return running;
  }
}
