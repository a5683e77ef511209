-- ARGV[2…] the token of each join; then three for each: user or '', version of the settings, and when it may create a
-- ticket: 'always', 'never' or 'at_once'.
-- Reply: see reply.lua.
-- A second run finds the tickets by their tokens.

require_room()
local joins = (#ARGV - 1) / 4
local vacancies = MEMORY_IS_FULL and 0 or room.max_waiting - call('HLEN', LINE)
local in_line_before = call('HMGET', LINE, unpack(ARGV, 2, joins + 1))
local in_turns_before = call('HMGET', TURNS, unpack(ARGV, 2, joins + 1))
local last_arrival = $ARRIVAL_BAND + (call('HGET', ROOM, 'joined') or 0)

-- New tickets are written together. One that is not yet written has its token and record in `unwritten`.
local scores, records, unwritten, pending = {}, {}, {}, 0
local made_for_token, made_for_user = {}, {}

local function write_new_tickets()
  if pending > 0 then
    call('ZADD', WAITING, unpack(scores, 1, pending))
    call('HSET', LINE, unpack(records, 1, pending))
    pending = 0
  end
end

local function create(i, token, user)
  vacancies, last_arrival = vacancies - 1, last_arrival + 1
  count('joined', 1)
  local record = pack(LAYOUT, $WAITING, 0, 0, last_arrival, now, now) .. user
  scores[pending + 1], scores[pending + 2] = digits(last_arrival), token
  records[pending + 1], records[pending + 2] = token, record
  pending, unwritten[i], made_for_token[token] = pending + 2, token .. record, true
  if user ~= '' then
    made_for_user[user] = true
    call('HSET', LINE_USERS, user, token)
  end
end

local function existing(token, user)
  local t = find(token)
  if user == '' or (t and (t.user ~= '' or not is_live(t))) then
    return t
  end
  local users_own = find_by_user(user)
  if is_live(users_own) then
    if not t or is_active(users_own) or (in_line(t) and users_own.score < t.score) then
      return users_own
    end
    end_ticket(users_own, $LEFT, now)
  end
  if t then
    t.user = user
    store_record(t)
  end
  return t
end

local function has_a_turn_to_spare()
  return call('ZCARD', WAITING) + pending / 2 < min(free_places(), $PASS_SIZE)
end

local function join(i, token, user, version, creates)
  local repeated = made_for_token[token] or made_for_user[user]
  if repeated then
    write_new_tickets()
    unwritten = {}
  end
  local t = (repeated or user ~= '' or in_line_before[i] or in_turns_before[i]) and existing(token, user)
  if t then
    attend(t, false)
    return $FOUND, t.token
  elseif version ~= room.version then
    return $OUTDATED
  elseif creates == 'never' or (creates == 'at_once' and not has_a_turn_to_spare()) then
    return $MISSING
  elseif vacancies <= 0 then
    return $FULL
  end
  create(i, token, user)
  return $CREATED, token
end

local outcomes, tokens = {}, {}
for i = 1, joins do
  local at = joins + 3 * i - 1
  outcomes[i], tokens[i] = join(i, ARGV[i + 1], ARGV[at], ARGV[at + 1], ARGV[at + 2])
end
local place = pending / 2
write_new_tickets()
admit()

-- The tickets just written are the last in line, so their places need no search, unless admission has reached them.
place = call('ZCARD', WAITING) - place
for i = 1, joins do
  place = unwritten[i] and place + 1 or place
  if unwritten[i] and place > 0 then
    answer_packed(i, $CREATED, unwritten[i], place)
  else
    local t = tokens[i] and find(tokens[i])
    answer(i, t, t and position(t), outcomes[i])
  end
end
return finish_reply()
