-- While a snapshot is open, as during pg_dump, no old version of the head can be removed, and a search by id reads
-- them all. The size only grows, so the last entry of an index on it is the newest version, however many there are.
ALTER TABLE log_head DROP CONSTRAINT log_head_pkey;
ALTER TABLE log_head ADD PRIMARY KEY (size);
-- Every commit now changes the key, so free space would spare the index nothing.
ALTER TABLE log_head RESET (fillfactor);
