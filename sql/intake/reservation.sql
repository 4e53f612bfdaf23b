SELECT time_end, printf('time_force=%d flags=%d tres="%s" nodelist="%s" associations="%s"', time_force, flags,
                        tres_set.text, nodelist, associations)
  FROM reservation JOIN tres_set ON tres_set.id = tres
 WHERE cluster = :cluster AND reservation.id = :id AND time_start = :start;
