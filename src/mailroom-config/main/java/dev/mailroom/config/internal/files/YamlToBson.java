package dev.mailroom.config.internal.files;

import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;

import dev.mailroom.Reject;
import dev.mailroom.internal.Text;
import dev.mailroom.spi.Setting;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.internal.bson.Storable;
import java.math.BigInteger;
import java.time.OffsetDateTime;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonObjectId;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/** Converts the YAML values of one pipeline, test or worker config to BSON. */
public final class YamlToBson {
  static final int MAX_LEVELS = 100;

  /** YAML aliases let a small file expand to a huge tree. */
  static final int MAX_VALUES = 500_000;

  private static final Map<String, Function<String, BsonValue>> EXTENDED =
      Map.of(
          "$oid", text -> new BsonObjectId(new ObjectId(text)),
          "$uuid", YamlToBson::uuid,
          "$numberInt", text -> new BsonInt32(Integer.parseInt(text)),
          "$numberLong", text -> new BsonInt64(Long.parseLong(text)),
          "$numberDouble", text -> new BsonDouble(Double.parseDouble(text)),
          "$numberDecimal", text -> new BsonDecimal128(Decimal128.parse(text)),
          "$date", text -> new BsonDateTime(millis(text)));

  private static final Pattern SHELL_FORM =
      Pattern.compile(
          "(new )?(\\w*Date|ObjectI[dD]|Number\\w+|Long|Int32|Double|Decimal128|UUID|RegExp)\\(.*|/.+/[imsx]*");

  private int values;

  /** Reads a value as plain JSON, as a message body is read. */
  public BsonValue data(Setting value) {
    return checked(value, false);
  }

  /** Reads a map that may use Extended JSON, or throws the problem if the value is not a map. */
  public BsonDocument document(Setting value, String problem) {
    if (checked(value, true) instanceof BsonDocument document) {
      return document;
    }
    throw value.error(problem);
  }

  private BsonValue checked(Setting value, boolean extended) {
    try {
      BsonValue bson = toBson(value, extended, 1);
      Storable.check(bson);
      return bson;
    } catch (Reject e) {
      throw value.error(String.valueOf(e.getMessage()));
    }
  }

  private BsonValue toBson(Setting value, boolean extended, int level) {
    if (level > MAX_LEVELS || ++values > MAX_VALUES) {
      throw value.error(
          "a pipeline, a test or a config has at most %d levels and %d values"
              .formatted(MAX_LEVELS, MAX_VALUES));
    }
    if (value.isList()) {
      return new BsonArray(
          value.list().stream().map(item -> toBson(item, extended, level + 1)).toList());
    }
    if (!value.isMap()) {
      if (extended
          && ((ScalarNode) YamlSetting.of(value).node()).isPlain()
          && SHELL_FORM.matcher(value.scalar()).matches()) {
        throw value.error(
            "YAML has no dates, patterns or typed numbers in the shell's form; use Extended JSON, such as {$date: ...} or {$regex: ...}, or put it in quotes if it is text");
      }
      return scalar(value);
    }
    BsonDocument document = new BsonDocument();
    value.map().forEach((key, field) -> document.put(key, toBson(field, extended, level + 1)));
    return (extended && document.size() == 1) ? unwrap(document, value) : document;
  }

  private static BsonValue unwrap(BsonDocument wrapper, Setting where) {
    String key = wrapper.getFirstKey();
    BsonValue inner = wrapper.get(key, BsonNull.VALUE);
    Function<String, BsonValue> parser = EXTENDED.get(key);
    try {
      if (key.equals("$regularExpression")) {
        return new BsonRegularExpression(
            inner.asDocument().getString("pattern").getValue(),
            inner.asDocument().getString("options").getValue());
      }
      if (key.equals("$binary")) {
        return new BsonBinary(
            (byte) Integer.parseInt(inner.asDocument().getString("subType").getValue(), 16),
            Base64.getDecoder().decode(inner.asDocument().getString("base64").getValue()));
      }
      if (key.equals("$date") && inner.isInt64()) {
        return new BsonDateTime(inner.asInt64().getValue());
      }
      return parser == null
          ? wrapper
          : parser.apply(inner.isString() ? inner.asString().getValue() : BsonToJson.plain(inner));
    } catch (RuntimeException malformed) {
      throw where.error(
          "\"" + Text.oneLine(BsonToJson.plain(inner)) + "\" is not a valid " + key.substring(1));
    }
  }

  private static BsonValue uuid(String text) {
    byte[] bytes = HexFormat.of().parseHex(text.replace("-", ""));
    if (bytes.length != 16) {
      throw new IllegalArgumentException("a UUID has 32 digits");
    }
    return new BsonBinary(BsonBinarySubType.UUID_STANDARD, bytes);
  }

  /** Parses a date. Compass uses HTTP's format. A time without a zone is UTC, as in the shell. */
  private static long millis(String text) {
    if (text.matches("-?\\d{5,}|0")) {
      return Long.parseLong(text);
    }
    if (text.contains(", ")) {
      return OffsetDateTime.parse(text, RFC_1123_DATE_TIME).toInstant().toEpochMilli();
    }
    String time =
        text.length() == "2026-01-01".length()
            ? text + "T00:00"
            : text.replaceFirst("(?<=T.{5,20}[+-]\\d\\d)(?=\\d\\d$)", ":");
    String withZone = time.matches(".*T.*[Z+-].*") ? time : time + "Z";
    return OffsetDateTime.parse(withZone).toInstant().toEpochMilli();
  }

  private static BsonValue scalar(Setting value) {
    Tag tag = YamlSetting.of(value).node().getTag();
    String text = value.scalar();
    if (tag.equals(Tag.NULL)) {
      if (text.isEmpty()) {
        throw value.error(
            value.name()
                + " has no value; indent what belongs under it, put a space after each colon, and write null for null");
      }
      return BsonNull.VALUE;
    }
    if (tag.equals(Tag.BOOL)) {
      return BsonBoolean.valueOf(value.flag());
    }
    if (!tag.equals(Tag.INT) && !tag.equals(Tag.FLOAT)) {
      return new BsonString(text);
    }
    if (text.length() > 1000
        || !text.matches("[-+]?(0|[1-9]\\d*|(?=\\.\\d))(\\.\\d*)?([eE][-+]?\\d+)?")) {
      throw value.error(
          Text.oneLine(text) + " is not a plain decimal number; put it in quotes if it is text");
    }
    return tag.equals(Tag.INT)
        ? JsonToBson.integer(new BigInteger(text))
        : JsonToBson.fraction(text);
  }
}
