package dev.mailroom;

/**
 * Runs around the iterator, for each delivery and each redrive. It is called from many threads at
 * once, and what it throws counts as the iterator's.
 */
@FunctionalInterface
public interface Interceptor {
  /**
   * Passes the message on, or a changed copy from {@link Message#toBuilder}, such as a decoded one.
   */
  void intercept(Message message, MessageIterator next) throws Exception;
}
