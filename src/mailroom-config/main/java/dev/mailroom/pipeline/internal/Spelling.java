package dev.mailroom.pipeline.internal;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.internal.Suggestions;
import dev.mailroom.store.spi.InvalidPipeline;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Distinguishes a misspelt name from one that MongoDB has and the JVM does not implement. */
public final class Spelling {
  /** MongoDB's other operators. An unlisted name is refused only if it resembles a known one. */
  private static final Set<String> OTHERS =
      withDollars(
          """
          acos acosh asin asinh atan atan2 atanh cos cosh sin sinh tan tanh exp ln log log10 pow sqrt
          bitAnd bitNot bitOr bitXor firstN lastN maxN minN median rand meta zip setField unsetField
          setUnion sortArray stdDevPop stdDevSamp indexOfBytes regexFind regexFindAll toUUID bsonSize
          binarySize const function near text where box options tsSecond
          """);

  private Spelling() {}

  /** Turns a list of words, such as "sort skip", into the names $sort and $skip. */
  public static Set<String> withDollars(String words) {
    return Stream.of(words.strip().split("\\s+")).map(word -> "$" + word).collect(toSet());
  }

  /** Returns the exception to throw for a name that is not among the known ones. */
  public static RuntimeException unknown(String name, Collection<String> known, String feature) {
    Optional<String> likely =
        OTHERS.contains(name) ? Optional.empty() : Suggestions.nearest(name, known, 2);
    return likely.isPresent()
        ? new InvalidPipeline("\"" + name + "\" is unknown; did you mean \"" + likely.get() + "\"?")
        : new NeedsServer(feature);
  }
}
