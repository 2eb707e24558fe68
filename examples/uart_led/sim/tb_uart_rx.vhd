-- Self-checking test of the VHDL half: reset, receiver and brightness registers.
library ieee;
use ieee.std_logic_1164.all;

use work.uart_led_pkg.all;

entity tb_uart_rx is
  generic (
    BAUD_RATE : positive := 5_000_000  -- far above a real line, to keep the run short
  );
end entity tb_uart_rx;

architecture sim of tb_uart_rx is
  constant CLOCK_HZ     : positive := 100_000_000;
  constant CLOCK_PERIOD : time     := 1 sec / CLOCK_HZ;
  constant BIT_PERIOD   : time     := 1 sec / BAUD_RATE;

  signal clk           : std_logic := '0';
  signal button        : std_logic := '1';
  signal rst           : std_logic;
  signal rx            : std_logic := '1';
  signal data          : byte_t;
  signal valid         : std_logic;
  signal framing_error : std_logic;
  signal duty          : duty_array_t;
  signal done          : boolean   := false;
begin

  clk <= not clk after CLOCK_PERIOD / 2 when not done;

  u_reset : entity work.reset_sync
    port map (clk => clk, async_rst => button, rst => rst);

  u_rx : entity work.uart_rx
    generic map (CLOCK_HZ => CLOCK_HZ, BAUD_RATE => BAUD_RATE)
    port map (
      clk => clk, rst => rst, rx => rx,
      data => data, valid => valid, framing_error => framing_error
    );

  u_registers : entity work.led_registers
    port map (clk => clk, rst => rst, command => data, strobe => valid, duty => duty);

  stimulus : process
    procedure send(value : byte_t; stop_level : std_logic := '1') is
    begin
      rx <= '0';
      wait for BIT_PERIOD;
      for i in value'reverse_range loop
        rx <= value(i);
        wait for BIT_PERIOD;
      end loop;
      rx <= stop_level;
      wait for BIT_PERIOD;
      rx <= '1';
      wait for BIT_PERIOD;
    end procedure send;
  begin
    wait for 4 * CLOCK_PERIOD;
    assert rst = '1' report "rst did not go high" severity error;
    button <= '0';
    wait for 6 * CLOCK_PERIOD;
    assert rst = '0' report "rst was not released" severity error;
    assert framing_error = '0' report "framing_error is not low after reset" severity error;
    assert duty(0) = "000000" report "duty is not zero after reset" severity error;

    send("01" & "101010");
    assert duty(1) = "101010" report "duty of channel 1 was not set" severity error;
    send("11" & "000111");
    assert duty(3) = "000111" report "duty of channel 3 was not set" severity error;

    send("01" & "111111", stop_level => '0');
    assert framing_error = '1' report "framing_error missed a low stop bit" severity error;
    assert duty(1) = "101010" report "a broken frame changed duty" severity error;

    report "TEST PASSED";
    done <= true;
    wait;
  end process stimulus;

end architecture sim;
