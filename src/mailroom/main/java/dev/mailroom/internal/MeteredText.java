package dev.mailroom.internal;

/**
 * Text that reports each character that is read, so that a limit can end the runaway backtracking
 * of a regular expression by throwing.
 */
public record MeteredText(String text, Runnable onRead) implements CharSequence {
  @Override
  public char charAt(int index) {
    onRead.run();
    return text.charAt(index);
  }

  @Override
  public int length() {
    return text.length();
  }

  @Override
  public CharSequence subSequence(int start, int end) {
    return text.subSequence(start, end);
  }

  @Override
  public String toString() {
    return text;
  }
}
