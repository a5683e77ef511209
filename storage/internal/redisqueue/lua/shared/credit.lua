-- The token bucket. A clock that has stepped back earns nothing.

local function credit_now()
  return min(room.credit_cap, room.credit + max(0, now - room.credit_at) * room.rate)
end

local function store_credit(credit)
  room.credit, room.credit_at = credit, now
  call('HSET', ROOM, 'credit', digits(credit), 'credit_at', digits(now))
end
