-- A finding's acknowledgements, oldest first.
SELECT time, who, reason, amount FROM acknowledgement WHERE finding = :number ORDER BY id;
