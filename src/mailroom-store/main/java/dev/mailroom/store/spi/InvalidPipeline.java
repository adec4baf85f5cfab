package dev.mailroom.store.spi;

/** A pipeline that cannot run, whatever the message. */
public final class InvalidPipeline extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  public InvalidPipeline(String cause) {
    super(cause);
  }
}
