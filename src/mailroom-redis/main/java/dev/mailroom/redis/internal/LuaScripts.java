package dev.mailroom.redis.internal;

/**
 * The operations that must be atomic on the server. Each script takes the stream as its only key,
 * so that it runs in a cluster, and the group as its first argument. The time is an argument too,
 * because some services do not allow TIME in scripts.
 *
 * <p>Redis never checks who holds an entry, so the scripts compare its count of deliveries. Redis
 * also cannot hide an entry for longer than the idle time that a sweep waits for, so a longer hold
 * moves the entry to a consumer whose name contains the hold's end.
 */
final class LuaScripts {
  /** {@link ConsumerGroup#run} puts this before every script. */
  static final String COMMON =
      """
      local stream, group = KEYS[1], ARGV[1]
      local function info(...)
        local rows = {}
        for _, flat in ipairs(redis.call('XINFO', ...)) do
          local row = {}
          for i = 1, #flat, 2 do row[flat[i]] = flat[i + 1] end
          rows[row.name] = row
        end
        return rows
      end
      """;

  /**
   * Takes consumer, lease, time, and each entry's id, deliveries and milliseconds. Returns 1 for
   * each entry that it held, or else 0. It skips a trimmed entry, because XCLAIM would take that
   * off the pending list and so hide its loss.
   */
  static final String HOLD =
      """
      local lease, now, results = tonumber(ARGV[3]), tonumber(ARGV[4]), {}
      for i = 5, #ARGV, 3 do
        local id, millis = ARGV[i], tonumber(ARGV[i + 2])
        local pending = redis.call('XPENDING', stream, group, id, id, 1)[1]
        local result = 0
        if pending and pending[4] == tonumber(ARGV[i + 1]) and redis.call('XRANGE', stream, id, id)[1] then
          local consumer, idle = ARGV[2], lease - millis
          if idle < 0 then
            consumer, idle = 'mailroom-until-' .. math.ceil((now + millis) / 1000), lease
          end
          result = #redis.call('XCLAIM', stream, group, consumer, 0, id, 'IDLE', idle, 'JUSTID')
        end
        results[#results + 1] = result
      end
      return results
      """;

  /** Takes id and deliveries. Returns 1 if the entry is gone and no other consumer holds it. */
  static final String TRIMMED =
      """
      local id = ARGV[2]
      local pending = redis.call('XPENDING', stream, group, id, id, 1)[1]
      if pending and pending[4] ~= tonumber(ARGV[3]) then return 0 end
      return 1 - #redis.call('XRANGE', stream, id, id)
      """;

  /**
   * Takes consumer, lease and fields. Adds an entry that this consumer holds, and returns its id.
   * Holding it reads the earlier entries too, so the script leaves those for the next sweep.
   */
  static final String ADD_HELD =
      """
      local id = redis.call('XADD', stream, '*', unpack(ARGV, 4))
      local read = redis.call('XREADGROUP', 'GROUP', group, ARGV[2], 'STREAMS', stream, '>')
      for _, entry in ipairs(read[1][2]) do
        if entry[1] ~= id then
          redis.call('XCLAIM', stream, group, ARGV[2], 0, entry[1], 'IDLE', ARGV[3], 'RETRYCOUNT', 0, 'JUSTID')
        end
      end
      return id
      """;

  /**
   * Takes consumer, lease, cursor, count and time. Returns the next cursor, the claimed entries as
   * id, deliveries and fields, and the ids of pending entries that the stream no longer has.
   */
  static final String SWEEP =
      """
      local count, now = tonumber(ARGV[5]), tonumber(ARGV[6])
      local page = redis.call('XPENDING', stream, group, 'IDLE', ARGV[3], ARGV[4], '+', 1000)
      local cursor, claimed, lost, bytes = '-', {}, {}, 0
      for i, pending in ipairs(page) do
        local id, deliveries = pending[1], pending[4]
        local heldUntil = tonumber(string.match(pending[2], '^mailroom%-until%-(%d+)$'))
        if not heldUntil or heldUntil * 1000 <= now then
          local entry = redis.call('XRANGE', stream, id, id)[1]
          if not entry then
            redis.call('XACK', stream, group, id)
            lost[#lost + 1] = id
          else
            redis.call('XCLAIM', stream, group, ARGV[2], 0, id, 'RETRYCOUNT', deliveries + 1, 'JUSTID')
            claimed[#claimed + 1] = {id, deliveries + 1, entry[2]}
            for _, part in ipairs(entry[2]) do bytes = bytes + #part end
          end
        end
        if i == 1000 or #claimed == count or bytes > 2000000 then
          cursor = '(' .. id
          break
        end
      end
      return {cursor, claimed, lost}
      """;

  /**
   * Deletes consumers that hold nothing and have been silent for an hour. If further arguments name
   * groups and all exist, trims what every group has acknowledged.
   */
  static final String TIDY =
      """
      for name, consumer in pairs(info('CONSUMERS', stream, group)) do
        if consumer.pending == 0 and consumer.idle > 3600000 then
          redis.call('XGROUP', 'DELCONSUMER', stream, group, name)
        end
      end
      if #ARGV == 1 then return 0 end
      local groups, keep, keepOrder = info('GROUPS', stream)
      for i = 2, #ARGV do
        if not groups[ARGV[i]] then return 0 end
      end
      for name, one in pairs(groups) do
        local id = redis.call('XPENDING', stream, name)[2] or one['last-delivered-id']
        local time, sequence = string.match(id, '(%d+)-(%d+)')
        local order = string.rep('0', 20 - #time) .. time .. string.rep('0', 20 - #sequence) .. sequence
        if not keep or order < keepOrder then keep, keepOrder = id, order end
      end
      return redis.call('XTRIM', stream, 'MINID', keep)
      """;

  /** Counts the entries that were trimmed before the group read them, each only once. */
  static final String MISSED =
      """
      local own, counts = info('GROUPS', stream)[group], {}
      local last, read = own['last-delivered-id'], own['entries-read']
      if not read or redis.call('XRANGE', stream, '-', last, 'COUNT', 1)[1] then return 0 end
      local whole = redis.call('XINFO', 'STREAM', stream)
      for i = 1, #whole, 2 do counts[whole[i]] = whole[i + 1] end
      local gone = counts['entries-added'] - counts['length']
      if read >= gone then return 0 end
      redis.call('XGROUP', 'SETID', stream, group, last, 'ENTRIESREAD', gone)
      return gone - read
      """;

  /** Returns the counts of unread and of pending entries, and the group's last delivered id. */
  static final String DEPTH =
      """
      local length = redis.call('XLEN', stream)
      local own = redis.call('EXISTS', stream) == 1 and info('GROUPS', stream)[group]
      if not own then return {length, 0, '0-0'} end
      local last = own['last-delivered-id']
      local unread = #redis.call('XRANGE', stream, '(' .. last, '+', 'COUNT', 1)
      -- Redis does not know the lag while deleted entries lie ahead.
      return {unread * math.max(1, own.lag or length), own.pending, last}
      """;

  /** Returns the id of the last entry that was ever added, and how many entries are gone. */
  static final String EXTENT =
      """
      local whole, counts = redis.call('XINFO', 'STREAM', stream), {}
      for i = 1, #whole, 2 do counts[whole[i]] = whole[i + 1] end
      return {counts['last-generated-id'], counts['entries-added'] - counts['length']}
      """;

  /**
   * Takes the start and end of a range. Returns the group's last delivered id, and a page of
   * entries as id, fields, and 1 if the entry is pending.
   */
  static final String PAGE =
      """
      local from, page, bytes = ARGV[2], {}, 0
      while #page < 200 and bytes < 2000000 do
        local entry = redis.call('XRANGE', stream, from, ARGV[3], 'COUNT', 1)[1]
        if not entry then break end
        page[#page + 1] = {entry[1], entry[2], #redis.call('XPENDING', stream, group, entry[1], entry[1], 1)}
        for _, part in ipairs(entry[2]) do bytes = bytes + #part end
        from = '(' .. entry[1]
      end
      return {info('GROUPS', stream)[group]['last-delivered-id'], page}
      """;

  private LuaScripts() {}
}
