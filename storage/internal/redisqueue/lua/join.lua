-- ARGV[2…] four for each join: token, user or '', version of the settings, '1' if it may only find a ticket.
-- Reply: see new_reply.
-- A second run finds the tickets by their tokens.

require_room()
local vacancies = MEMORY_IS_FULL and 0 or room.max_waiting - call('HLEN', LINE)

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

local function join(token, user, version, find_only)
  local t = existing(token, user)
  if t then
    attend(t, false)
    return $FOUND, t.token
  elseif version ~= room.version then
    return $OUTDATED
  elseif find_only then
    return $MISSING
  elseif vacancies <= 0 then
    return $FULL
  end
  vacancies = vacancies - 1
  t = {
    token = token, user = user, state = $WAITING, missed = 0, reason = 0, joined_at = now, since = now,
    score = $ARRIVAL_BAND + call('HINCRBY', ROOM, 'joined', '1'),
  }
  index(t)
  store_record(t)
  return $CREATED, token
end

local outcomes, tokens = {}, {}
for i = 2, #ARGV, 4 do
  local n = #outcomes + 1
  outcomes[n], tokens[n] = join(ARGV[i], ARGV[i + 1], ARGV[i + 2], ARGV[i + 3] == '1')
end
admit()

local reply = new_reply()
for n, outcome in ipairs(outcomes) do
  local t = tokens[n] and find(tokens[n])
  answer(reply, outcome, t, t and position(t))
end
return finish(reply)
