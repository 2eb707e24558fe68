-- UART LED dimmer for the Basys 3: each byte received sets the brightness of one LED.
library ieee;
use ieee.std_logic_1164.all;

use work.uart_led_pkg.all;

entity top is
  generic (
    CLOCK_HZ   : positive := 100_000_000;
    BAUD_RATE  : positive := 115_200;
    FIFO_DEPTH : positive := 16
  );
  port (
    clk       : in  std_logic;
    btn_reset : in  std_logic;
    uart_rxd  : in  std_logic;
    led       : out std_logic_vector(3 downto 0);
    led_error : out std_logic
  );
end entity top;

architecture rtl of top is

  -- The SystemVerilog units are bound through components.
  component sync_fifo is
    generic (
      WIDTH : integer;
      DEPTH : integer
    );
    port (
      clk     : in  std_logic;
      rst     : in  std_logic;
      wr_en   : in  std_logic;
      wr_data : in  std_logic_vector(WIDTH - 1 downto 0);
      full    : out std_logic;
      rd_en   : in  std_logic;
      rd_data : out std_logic_vector(WIDTH - 1 downto 0);
      empty   : out std_logic
    );
  end component sync_fifo;

  component pwm is
    generic (
      WIDTH : integer
    );
    port (
      clk   : in  std_logic;
      rst   : in  std_logic;
      duty  : in  std_logic_vector(WIDTH - 1 downto 0);
      pulse : out std_logic
    );
  end component pwm;

  signal rst           : std_logic;
  signal rx_data       : byte_t;
  signal rx_valid      : std_logic;
  signal framing_error : std_logic;
  signal fifo_full     : std_logic;
  signal fifo_empty    : std_logic;
  signal command       : byte_t;
  signal command_valid : std_logic;
  signal duty          : duty_array_t;

begin

  u_reset : entity work.reset_sync
    port map (
      clk       => clk,
      async_rst => btn_reset,
      rst       => rst
    );

  u_rx : entity work.uart_rx
    generic map (
      CLOCK_HZ  => CLOCK_HZ,
      BAUD_RATE => BAUD_RATE
    )
    port map (
      clk           => clk,
      rst           => rst,
      rx            => uart_rxd,
      data          => rx_data,
      valid         => rx_valid,
      framing_error => framing_error
    );

  u_fifo : sync_fifo
    generic map (
      WIDTH => byte_t'length,
      DEPTH => FIFO_DEPTH
    )
    port map (
      clk     => clk,
      rst     => rst,
      wr_en   => rx_valid,
      wr_data => rx_data,
      full    => fifo_full,
      rd_en   => command_valid,
      rd_data => command,
      empty   => fifo_empty
    );

  command_valid <= not fifo_empty;

  u_registers : entity work.led_registers
    port map (
      clk     => clk,
      rst     => rst,
      command => command,
      strobe  => command_valid,
      duty    => duty
    );

  gen_channel : for i in 0 to CHANNELS - 1 generate
    u_pwm : pwm
      generic map (
        WIDTH => DUTY_BITS
      )
      port map (
        clk   => clk,
        rst   => rst,
        duty  => duty(i),
        pulse => led(i)
      );
  end generate gen_channel;

  -- Stays lit from the first lost byte until the next reset.
  flag_error : process (clk)
  begin
    if rising_edge(clk) then
      if rst = '1' then
        led_error <= '0';
      elsif framing_error = '1' or (rx_valid = '1' and fifo_full = '1') then
        led_error <= '1';
      end if;
    end if;
  end process flag_error;

end architecture rtl;
