-- UART receiver: 8 data bits, no parity, one stop bit, least significant bit first.
library ieee;
use ieee.std_logic_1164.all;

use work.uart_led_pkg.all;

entity uart_rx is
  generic (
    CLOCK_HZ  : positive := 100_000_000;
    BAUD_RATE : positive := 115_200
  );
  port (
    clk           : in  std_logic;
    rst           : in  std_logic;
    rx            : in  std_logic;  -- serial line, asynchronous, idles high
    data          : out byte_t;
    valid         : out std_logic;  -- high for one cycle when data holds a new byte
    framing_error : out std_logic   -- the stop bit of the last frame was low
  );
end entity uart_rx;

architecture rtl of uart_rx is
  constant BIT_CYCLES : positive := cycles_per_bit(CLOCK_HZ, BAUD_RATE);

  type state_t is (IDLE, START_BIT, DATA_BITS, STOP_BIT);

  signal state     : state_t;
  signal timer     : natural range 0 to BIT_CYCLES - 1;
  signal bit_index : natural range 0 to 7;
  signal shifter   : byte_t := (others => '0');
  signal rx_meta   : std_logic := '1';
  signal rx_sync   : std_logic := '1';

  attribute ASYNC_REG                     : string;
  attribute ASYNC_REG of rx_meta, rx_sync : signal is "TRUE";
begin

  -- Two flip-flops give a metastable sample a whole cycle to settle.
  synchronise : process (clk)
  begin
    if rising_edge(clk) then
      rx_meta <= rx;
      rx_sync <= rx_meta;
    end if;
  end process synchronise;

  -- Waits half a bit after the falling edge, so that every sample is mid-bit.
  receive : process (clk)
  begin
    if rising_edge(clk) then
      valid <= '0';

      if timer /= 0 then
        timer <= timer - 1;
      else
        case state is
          when IDLE =>
            if rx_sync = '0' then
              timer <= BIT_CYCLES / 2 - 1;
              state <= START_BIT;
            end if;

          when START_BIT =>
            if rx_sync = '0' then
              timer     <= BIT_CYCLES - 1;
              bit_index <= 0;
              state     <= DATA_BITS;
            else
              state <= IDLE;  -- a glitch, not a frame
            end if;

          when DATA_BITS =>
            shifter <= rx_sync & shifter(7 downto 1);
            timer   <= BIT_CYCLES - 1;
            if bit_index = 7 then
              state <= STOP_BIT;
            else
              bit_index <= bit_index + 1;
            end if;

          when STOP_BIT =>
            valid         <= rx_sync;
            framing_error <= not rx_sync;
            state         <= IDLE;
            if rx_sync = '0' then
              timer <= BIT_CYCLES - 1;  -- do not take the rest of this bit for a start bit
            end if;
        end case;
      end if;

      if rst = '1' then
        state         <= IDLE;
        timer         <= 0;
        valid         <= '0';
        framing_error <= '0';
      end if;
    end if;
  end process receive;

  data <= shifter;

end architecture rtl;
