-- Decodes command bytes into one brightness register for each LED.
--
-- Bits 7:6 of a command choose the channel and bits 5:0 are its duty cycle.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

use work.uart_led_pkg.all;

entity led_registers is
  port (
    clk     : in  std_logic;
    rst     : in  std_logic;
    command : in  byte_t;
    strobe  : in  std_logic;  -- command is valid in this cycle
    duty    : out duty_array_t
  );
end entity led_registers;

architecture rtl of led_registers is
begin

  decode : process (clk)
  begin
    if rising_edge(clk) then
      if rst = '1' then
        duty <= (others => (others => '0'));
      elsif strobe = '1' then
        duty(to_integer(unsigned(command(7 downto DUTY_BITS)))) <= command(duty_t'range);
      end if;
    end if;
  end process decode;

end architecture rtl;
