-- Types and constants shared by the units of the UART LED dimmer.
library ieee;
use ieee.std_logic_1164.all;

package uart_led_pkg is

  constant CHANNELS  : positive := 4;
  constant DUTY_BITS : positive := 6;

  subtype byte_t is std_logic_vector(7 downto 0);
  subtype duty_t is std_logic_vector(DUTY_BITS - 1 downto 0);
  type duty_array_t is array (0 to CHANNELS - 1) of duty_t;

  -- Length of one UART bit in clock cycles, rounded to the nearest.
  function cycles_per_bit(clock_hz, baud_rate : positive) return positive;

end package uart_led_pkg;

package body uart_led_pkg is

  function cycles_per_bit(clock_hz, baud_rate : positive) return positive is
  begin
    return (clock_hz + baud_rate / 2) / baud_rate;
  end function cycles_per_bit;

end package body uart_led_pkg;
