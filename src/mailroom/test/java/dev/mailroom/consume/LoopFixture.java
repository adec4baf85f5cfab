package dev.mailroom.consume;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.MessageIterator;
import dev.mailroom.testing.IteratorFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;

/**
 * Runs loops on a {@link FakeSource}. The clock stands still, so even the loop's short waits last
 * until the test moves it: an acknowledgement that waits to fill its batch, for example.
 */
abstract class LoopFixture extends IteratorFixture {
  final FakeSource source = new FakeSource(clock);

  private final List<ConsumerLoop> loops = new ArrayList<>();

  LoopOptions.Standalone options() {
    return LoopOptions.builder().clock(clock).logger(log.logger());
  }

  /** Gives the loop a sink whose dead letters go to the test. */
  LoopOptions.Standalone optionsWithSink(Consumer<FakeSink.DeadLetter> listener) {
    return options().inbox(new FakeSink(listener).asInbox());
  }

  ConsumerLoop start(LoopOptions.Standalone options, MessageIterator iterator) {
    ConsumerLoop loop = new ConsumerLoop(source, recording(iterator), options.build());
    loops.add(loop);
    loop.onError(errors::add);
    loop.start();
    return loop;
  }

  /** Waits until the iterator has been called exactly this often in all. */
  void expectRuns(int runs) {
    settles(() -> assertThat(started).hasSize(runs));
  }

  void expectRunsAfter(Duration jump, int runs) {
    clock.advance(jump);
    expectRuns(runs);
  }

  /** Lets time pass in small steps, until the source has this many messages left. */
  void expectLeft(int messages) {
    clock.advanceUntil(Duration.ofMillis(200), () -> assertThat(source.size()).isEqualTo(messages));
  }

  @AfterEach
  void closeLoops() {
    letAllGo();
    source.recover();
    source.endLongPolls();
    loops.forEach(ConsumerLoop::close);
  }
}
