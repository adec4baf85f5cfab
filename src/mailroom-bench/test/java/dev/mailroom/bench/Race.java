package dev.mailroom.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** Rates of several contenders, measured in turns so that none has the machine at a better time. */
final class Race {
  private final Map<String, Callable<Double>> contenders = new LinkedHashMap<>();

  static void heading() {
    System.out.println(
        "\n| Work | Consumer | Messages a second: median (range) | Ratio |\n|---|---|---|---|");
  }

  Race add(String name, Callable<Double> rate) {
    contenders.put(name, rate);
    return this;
  }

  /** Prints a row for each, with its share of the first one's median. */
  void report(String work, int warmUps, int runs) throws Exception {
    Map<String, List<Double>> rates = new LinkedHashMap<>();
    for (int run = -warmUps; run < runs; run++) {
      for (Map.Entry<String, Callable<Double>> contender : contenders.entrySet()) {
        double rate = contender.getValue().call();
        if (run >= 0) {
          rates.computeIfAbsent(contender.getKey(), unused -> new ArrayList<>()).add(rate);
        }
      }
    }
    rates.values().forEach(Collections::sort);
    double first = rates.values().iterator().next().get(runs / 2);
    rates.forEach(
        (name, all) ->
            System.out.printf(
                "| %s | %s | %,.0f (%,.0f to %,.0f) | %.2f |%n",
                work,
                name,
                all.get(runs / 2),
                all.get(0),
                all.get(runs - 1),
                all.get(runs / 2) / first));
  }
}
