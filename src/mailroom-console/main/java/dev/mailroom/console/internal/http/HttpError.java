package dev.mailroom.console.internal.http;

/** Ends a request with a status, and with a message that tells the user what to do next. */
public final class HttpError extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int status;

  public HttpError(int status, String message) {
    super(message);
    this.status = status;
  }

  public int status() {
    return status;
  }
}
